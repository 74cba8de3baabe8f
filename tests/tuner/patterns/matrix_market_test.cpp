#include <zlib.h>

#include "tests/support/sandbox.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::test {
namespace {

using tuner::Entry;
using tuner::read_matrix_market;

constexpr const char* general = "%%MatrixMarket matrix coordinate real general\n";

std::filesystem::path file_with(const std::string& text) {
  const std::filesystem::path file = cache_file().replace_filename("matrix.mtx");
  write_file(file, text);
  return file;
}

std::string gzipped(const std::string& text) {
  const std::filesystem::path file = file_with("");
  gzFile stream = gzopen(file.c_str(), "wb");
  gzwrite(stream, text.data(), static_cast<unsigned>(text.size()));
  gzclose(stream);
  return read_file(file);
}

TEST(MatrixMarket, AFileReadsTheSameHoweverItWasSaved) {
  const std::string clean = std::string(general) + "3 4 2\n3 1 1.5\n1 4 -2e3\n";
  for (const std::string& text : std::vector<std::string>{
           clean, clean.substr(1), gzipped(clean), "\xef\xbb\xbf" + clean, "\n" + clean + "\n \n",
           "%%MatrixMarket matrix coordinate real general\r\n% note\r\n3 4 2\r\n3 1 1.5\r\n1 4 -2e3\r\n",
           "%%MATRIXMARKET MATRIX COORDINATE REAL GENERAL\n3 4 2\n3 1 1.5\n1 4 -2e3",
           general + ("%" + std::string(5000, 'x')) + "\n\n  3\t4 2 \n3\t1\t1.5D0\n% between\n1 4 nan\n",
           std::string(general) + "3 4 3\n3 1 1\n1 4 1\n3 1 1\n"}) {
    EXPECT_THAT(read_matrix_market(file_with(text)),
                testing::FieldsAre("matrix", 3, 4, ElementsAre(Entry{0, 3}, Entry{2, 0})))
        << text;
  }
}

TEST(MatrixMarket, OnlyTheBannerMakesAMatrixSymmetric) {
  const auto entries_under = [](const std::string& banner) {
    return read_matrix_market(file_with(banner + "\n2 2 2\n1 1\n2 1\n")).entries;
  };
  EXPECT_THAT(entries_under("%%MATRIXMARKET MATRIX COORDINATE PATTERN GENERAL"),
              ElementsAre(Entry{0, 0}, Entry{1, 0}));
  EXPECT_THAT(entries_under("%%MATRIXMARKET MATRIX COORDINATE PATTERN SYMMETRIC"),
              ElementsAre(Entry{0, 0}, Entry{0, 1}, Entry{1, 0}));
}

TEST(MatrixMarket, ABadFileGetsItsCause) {
  const std::string banner = general;
  const std::string compressed = gzipped(banner + "2 2 1\n1 1 1\n");
  std::string damaged = compressed;
  damaged[damaged.size() - 6] ^= 1;
  const std::pair<std::string, const char*> cases[] = {
      {"", "it is empty"},
      {"1 2\n3 4\n", R"(line 1: it starts with "1 2\n" and not like)"},
      {std::string("\xff\xfe%\0%\0M\0", 8), "UTF-16"},
      {"%%MatrixMarket matrix coordinate real general\r2 2 0\r", "CR alone"},
      {banner + "2 2 1\n1,1,1\n", R"("1,1,1" is cut off, or is not 3 fields between spaces)"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", "dense"},
      {"%%MatrixMarket matrix coordinate real symetric\n",
       "'symetric' in place of one of: general symmetric"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "must be square"},
      {banner, "cut off before its sizes"},
      {banner + "2 2\n", R"(but found "2 2")"},
      {banner + "2 -2 1\n", "'-2' is not a whole number"},
      {banner + "2 2 3\n1 1 1\n", "cut off after 1 of its 3 entries"},
      {banner + "20 20 2\n1 1 1\n2 1", R"(line 4: the entry "2 1" is cut off)"},
      {banner + "2 2 1\n1 1 1\n2 2 1\n", "more than the 1 entries"},
      {banner + "2 2 1\n0 1 1\n", "line 3: the row '0' is not a whole number from 1 to 2"},
      {banner + "2 2 1\n1 3 1\n", "the column '3'"},
      {banner + "2 2 1\n1.5 1 1\n", "the row '1.5'"},
      {banner + "99999999999999999999999 2 1\n", "too large"},
      {banner + "2 2 1000000000000\n", "too large"},
      {banner + std::string(2 << 20, '1'), "longer than 1 MiB"},
      {compressed.substr(0, compressed.size() - 12), "gzip data is cut off"},
      {compressed.substr(0, compressed.size() - 4), "gzip data is cut off"},
      {damaged, "gzip data is damaged"}};
  for (const auto& [text, cause] : cases) {
    const std::filesystem::path file = file_with(text);
    EXPECT_THAT(error_of([&] { read_matrix_market(file); }),
                AllOf(HasSubstr("matrix.mtx"), HasSubstr(cause)));
  }
  const std::filesystem::path archive = cache_file().replace_filename("matrix.tar.gz");
  write_file(archive, compressed);
  EXPECT_THAT(error_of([&] { read_matrix_market(archive); }), HasSubstr("unpack the .tar.gz file first"));
  EXPECT_THAT(error_of([] { read_matrix_market("/no/such.mtx"); }), HasSubstr("/no/such.mtx: No such file"));
  EXPECT_THAT(error_of([] { read_matrix_market("/dev/zero"); }), HasSubstr("not a regular file"));
}

TEST(MatrixMarket, EveryPublicCoordinateFileLoads) {
  KILN_SKIP_WITHOUT_DATA();
  const std::map<std::string, std::size_t> expected{{"bayer10", 94926},
                                                    {"bcsstk13", 83883},
                                                    {"bcsstk16", 290378},
                                                    {"ca-CondMat", 186936},
                                                    {"cora", 13264},
                                                    {"dlmc-embed", 850094},
                                                    {"dlmc-ffn", 104857},
                                                    {"email-Enron", 367662},
                                                    {"nos3", 15844},
                                                    {"pubmed", 88651},
                                                    {"sherman5", 20793},
                                                    {"young1c", 4089},
                                                    {"coordinate_hermitian_row", 5},
                                                    {"coordinate_skew_symmetric_row", 4},
                                                    {"kepner_gilbert_graph", 12},
                                                    {"matrix_coordinate_complex_general", 3},
                                                    {"matrix_coordinate_integer_general", 3},
                                                    {"matrix_coordinate_pattern_general", 3},
                                                    {"matrix_coordinate_pattern_symmetric", 5},
                                                    {"matrix_coordinate_real_symmetric", 5},
                                                    {"nist_ex1_more_freeformat", 8}};
  std::map<std::string, std::size_t> found;
  for (const auto& file : std::filesystem::recursive_directory_iterator(data_folder())) {
    const std::string name = file.path().filename();
    if (!name.contains(".mtx") || name.contains("array")) continue;
    const tuner::Pattern pattern = read_matrix_market(file);
    found[pattern.name] = pattern.entries.size();
  }
  EXPECT_THAT(found, testing::IsSupersetOf(expected));
}

}  // namespace
}  // namespace kiln::test
