-- A cache of format 1. Every later kiln must find all of this in it, so never edit it.
PRAGMA application_id = 1802071150;
PRAGMA user_version = 1;

CREATE TABLE winners (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  device_name TEXT NOT NULL, config TEXT NOT NULL, input TEXT NOT NULL, build TEXT NOT NULL,
  time_us REAL NOT NULL, default_time_us REAL NOT NULL, noise REAL NOT NULL, tuned_at INTEGER NOT NULL,
  on_look_alike INTEGER NOT NULL,
  PRIMARY KEY (operation, architecture, compute_units, problem)
) WITHOUT ROWID;
CREATE TABLE measurements (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  input TEXT NOT NULL, config TEXT NOT NULL, build TEXT NOT NULL,
  outcome TEXT NOT NULL, reason TEXT NOT NULL, time_us REAL,
  PRIMARY KEY (operation, architecture, compute_units, problem, input, config, build)
) WITHOUT ROWID;
CREATE TABLE seen (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  sample TEXT NOT NULL, is_slow_to_tune INTEGER NOT NULL,
  PRIMARY KEY (operation, architecture, compute_units, problem)
);
CREATE TABLE code (
  key TEXT NOT NULL, compiler TEXT NOT NULL, target TEXT NOT NULL, entry TEXT NOT NULL,
  registers INTEGER NOT NULL, shared_bytes INTEGER NOT NULL, scratch_bytes INTEGER NOT NULL,
  checksum TEXT NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY (key, compiler)
);

INSERT INTO winners VALUES (
  'gfx90a', 104, 'dot', 'type=f32 sums=usual elements=adjacent vectors=strided align=16 n=128 batch=1',
  'MI210', 'threads=64 lanes=16 width=4 unroll=2 vectors=1 grid=0', 'n=100', 'build', 2.5, 5.0, 0.01, 1799085900000000, 1);
INSERT INTO measurements VALUES (
  'gfx90a', 104, 'dot', 'type=f32 sums=usual elements=adjacent vectors=strided align=16 n=128 batch=1',
  'n=100', 'threads=64 lanes=16 width=4 unroll=2 vectors=1 grid=0', 'build', 'ok', '', 2.5);
INSERT INTO measurements VALUES (
  'gfx90a', 104, 'dot', 'type=f32 sums=usual elements=adjacent vectors=strided align=16 n=128 batch=1',
  'n=100', 'threads=64 lanes=64 width=2 unroll=1 vectors=1 grid=0', 'other', 'hang', 'did not finish', NULL);
INSERT INTO seen VALUES (
  'gfx90a', 104, 'dot', 'type=f32 sums=usual elements=adjacent vectors=strided align=16 n=128 batch=1',
  'n=100 batch=1 increment=1', 1);
INSERT INTO code VALUES (
  '5ce3d0b3f5884e898bd40eccd92fa724', 'hiprtc', 'gfx90a', 'dot_f32', 32, 1024, 8, '3748136017c83ab6122392f698f66d04', X'7f454c4600ff');
