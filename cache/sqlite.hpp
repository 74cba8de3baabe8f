#pragma once

// SQLiteCpp 3.2 uses this without including it.
#include <cstdint>

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
