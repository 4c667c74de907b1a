// Bad requests, requests past a limit, and callers without the right to call.
#include <opencv2/imgproc.hpp>

#include "server/codec/encode.h"
#include "tests/support/outcome_matchers.h"
#include "tests/support/requests.h"
#include "tests/support/server_process.h"

namespace kerf {
namespace {

using absl::StatusCode;
using testing::HasSubstr;
using testing::Not;

v1::SegmentRequest FileRequest(const std::string& file) {
  v1::SegmentRequest request;
  request.mutable_image()->set_encoded(file);
  return request;
}

std::string File(OutputFormat format) { return *EncodePicture({TwoDiscs().rgb, {}}, format, 90); }

TEST(BadInput, NamesTheFieldAndTheCauseAndTheServerCarriesOn) {
  const Caller caller(SharedServer().address());
  const TwoDiscs scene;
  const struct {
    const char *fields, *blamed, *words;
  } cases[] = {
      {"image { raw { width: 161 } }", "image.raw", "161"},
      {"image { raw { width: 4000000000 height: 4000000000 } }", "image.raw", ""},
      {"image { raw { layout: 9 } }", "image.raw.layout", "9"},
      {"objects { targets { box { x: 500 width: 9 height: 9 } } }", "objects.targets[0]", "160"},
      {"objects { targets { box { width: -3 height: 9 } } }", "objects.targets[0]", "-3"},
      {"objects { targets { box { x: nan width: 9 height: 9 } } }", "objects.targets[0]", "box"},
      {"objects { targets { strokes {} } }", "objects.targets[0]", "stroke"},
      {"objects { targets { strokes { points { x: inf } } } }", "objects.targets[0]", "stroke"},
      {"objects { targets { trimap: 'junk' } }", "objects.targets[0].trimap", ""},
      {"objects { targets { earlier_mask {} } }", "objects.targets[0].earlier_mask", "empty"},
      {"objects { targets { earlier_mask { rle { size: [160, 96] } } } }",
       "objects.targets[0].earlier_mask", "[96, 160]"},
      {"objects { targets { earlier_mask { polygons { pieces { outline { xy: 1 } } } } } }",
       "objects.targets[0].earlier_mask", "an x and a y"},
      {"objects { method: 7 }", "objects.method", "7"},
      {"objects { components: 9 }", "objects", "components"},
      {"objects { smoothness: nan }", "objects", "smoothness"},
      {"regions { coarseness: 2 }", "regions", "coarseness"},
      {"outputs { cutout {} }", "outputs.cutout", "objects task"},
      {"outputs { polygons { tolerance: -1 } }", "outputs.polygons.tolerance", "-1"},
      {"objects {} outputs { cutout { background { red: 256 } } }", "outputs.cutout.background",
       "256"},
      {"objects {} outputs { cutout { quality: 101 } }", "outputs.cutout", "101"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(caller.Segment(With(scene.Request(), bad.fields)), Rejected(bad.blamed, bad.words))
        << bad.fields;
  }
  EXPECT_THAT(caller.Stream(scene.Request(), 5000), Rejected("preview_side", "1024"));
  EXPECT_THAT(caller.Segment({}), Rejected("image", "image.encoded"));

  v1::SegmentRequest request = scene.BoxRequest();
  EXPECT_THAT(caller.Segment(request), Succeeded());
  request.mutable_objects()->mutable_targets(0)->set_trimap(EncodeGreyPng(cv::Mat1b(7, 9, 128)));
  EXPECT_THAT(caller.Segment(request), Rejected("objects.targets[0].trimap", "9x7"));
}

TEST(BadInput, AFileThatIsNotAWholeImageIsRejected) {
  const Caller caller(SharedServer().address());
  EXPECT_THAT(caller.Segment(FileRequest("%PDF-1.7 and so on")), Rejected("image.encoded", "PDF"));
  for (const OutputFormat format : {OutputFormat::kJpeg, OutputFormat::kPng, OutputFormat::kWebp}) {
    const std::string file = File(format);
    EXPECT_THAT(caller.Segment(FileRequest(file)), Succeeded());
    EXPECT_THAT(caller.Segment(FileRequest(file.substr(0, file.size() * 2 / 3))),
                Rejected("image.encoded", ""));
  }
}

TEST(BadInput, AMessageIsWeighedBeforeItIsParsed) {
  const Caller caller(SharedServer().address());
  const auto send = [&](const std::string& message) {
    const auto rpc = caller.Open("/kerf.v1.SegmentationService/Segment");
    rpc->Send(message);
    return rpc->Finish();
  };
  EXPECT_THAT(send("\x0A\x7F not protobuf"), Rejected("", "not a kerf.v1.SegmentRequest"));
  std::string empty_targets = "\x12\x80\x80\x80\x01";  // An objects task of 2^21 bytes.
  for (int i = 0; i < 1 << 20; ++i) empty_targets.append({'\x0A', '\0'});
  EXPECT_THAT(send(empty_targets), PastLimit("STROKES", "far past"));
  v1::SegmentRequest sizes;
  v1::Rle& rle = *sizes.mutable_objects()->add_targets()->mutable_earlier_mask()->mutable_rle();
  rle.mutable_size()->Resize(6'000'000, 1);
  EXPECT_THAT(send(sizes.SerializeAsString()), PastLimit("STROKES", "far past"));
}

TEST(Limits, EachRefusalSaysWhich) {
  const ServerProcess server(
      {"--max-request-bytes=100KiB", "--max-pixels=20000", "--max-side=300", "--max-objects=2",
       "--max-strokes=1", "--max-points=2", "--formats=png"},
      {"KERF_MAX_ITERATIONS=3"});
  const Caller caller(server.address());
  const auto ask = [&](const char* fields) {
    return caller.Segment(With(TwoDiscs().Request(), fields));
  };
  const auto flat = [&](int width, int height) {
    return caller.Segment(RawRequest(cv::Mat3b::zeros(height, width)));
  };
  EXPECT_THAT(flat(1000, 1000), PastLimit("REQUEST_BYTES", "--max-request-bytes"));
  EXPECT_THAT(flat(201, 100), PastLimit("PIXELS", "201x100; the limit is 20000"));
  EXPECT_THAT(flat(301, 1), PastLimit("PIXELS", "--max-side"));
  EXPECT_THAT(flat(200, 100), Succeeded());
  EXPECT_THAT(ask("objects { targets {} targets {} targets {} }"), PastLimit("OBJECTS", "has 3"));
  EXPECT_THAT(ask("objects { targets { strokes {} strokes {} } }"),
              PastLimit("STROKES", "--max-strokes"));
  EXPECT_THAT(ask("objects { targets { strokes { points {} points {} points {} } } }"),
              PastLimit("STROKES", "--max-points"));
  EXPECT_THAT(ask("regions { max_iterations: 4 }"), PastLimit("ITERATIONS", "limit is 3"));
  EXPECT_THAT(caller.Segment(FileRequest(File(OutputFormat::kJpeg))),
              Rejected("image.encoded", "JPEG"));
  EXPECT_TRUE(server.AwaitMetric("kerf_refusals_total", 2, R"(reason="PIXELS")"));
}

TEST(Limits, AHugeImageIsRefusedFromItsHeader) {
  std::string jpeg = File(OutputFormat::kJpeg);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\x75\x30\x75\x30");
  const Outcome outcome = Caller(SharedServer().address()).Stream(FileRequest(jpeg));
  EXPECT_THAT(outcome, PastLimit("PIXELS", "30000x30000"));
  EXPECT_TRUE(outcome.events.empty());
}

TEST(Limits, NoJobMayExceedTheMemoryBudget) {
  const ServerProcess server({"--memory-budget=512MiB"});
  const Caller caller(server.address());
  EXPECT_THAT(caller.Segment(FileRequest(EncodeGreyPng(cv::Mat1b::zeros(9000, 9000)))),
              PastLimit("MEMORY_BUDGET", "--memory-budget"));

  // Each of its pixels would be a polygon.
  cv::Mat1b chessboard;
  cv::repeat(cv::Mat1b({2, 2}, {0, 255, 255, 0}), 400, 400, chessboard);
  v1::SegmentRequest request = RawRequest(cv::Mat3b::zeros(chessboard.size()));
  request.mutable_objects()->add_targets()->set_trimap(EncodeGreyPng(chessboard));
  EXPECT_THAT(caller.Segment(request), Succeeded());
  EXPECT_THAT(caller.Segment(With(request, "outputs { polygons {} }")),
              PastLimit("MEMORY_BUDGET", "outputs"));
}

TEST(Access, TokensAreCheckedBeforeTheUploadAndProbesNeedNone) {
  const ScratchFolder folder;
  const ServerProcess server(
      {"--token-file",
       folder.Write("tokens", "\xEF\xBB\xBFold\r\n\n# For the shop\n#old\n new \n")});
  const Caller caller(server.address());
  const auto code = [&](const char* header) {
    return caller.Segment(TwoDiscs().Request(), {{{"authorization", header}}}).code;
  };
  EXPECT_EQ(code("Bearer old"), StatusCode::kOk);
  EXPECT_EQ(code("bearer new"), StatusCode::kOk);
  for (const char* header :
       {"Bearer guessed", "Bearer #old", "Bearer ol", "Bearer", "old", "Basic old"}) {
    EXPECT_EQ(code(header), StatusCode::kUnauthenticated) << header;
  }
  const Outcome unsent = caller.Open()->Finish();
  EXPECT_EQ(unsent.code, StatusCode::kUnauthenticated);
  EXPECT_EQ(caller.Health(), "SERVING");
  EXPECT_EQ(server.Get("/readyz").status, 200);
  EXPECT_NE(server.AwaitLogLine(unsent.request_id), "");
  EXPECT_THAT(server.Log(), Not(HasSubstr("guessed")));
  EXPECT_THAT(server.Log(), HasSubstr(R"("tls":"off","tokens":2)"));
}

TEST(Access, TlsAndMutualTls) {
  const ScratchFolder ours;
  const ScratchFolder theirs;
  MakeCertificates(ours);
  MakeCertificates(theirs);
  const std::string authority = ours.Read("ca.pem");
  const auto admits = [](const ServerProcess& server, const Caller::Options& options) {
    return Caller(server.address(), options).Segment(TwoDiscs().Request()).ok();
  };
  std::vector<std::string> flags = {"--tls-cert", ours / "server.pem", "--tls-key",
                                    ours / "server.key"};
  const ServerProcess tls(flags);
  EXPECT_TRUE(admits(tls, {.authority = authority}));
  EXPECT_FALSE(admits(tls, {}));

  flags.insert(flags.end(), {"--tls-client-ca", ours / "ca.pem"});
  const ServerProcess mutual(flags);
  EXPECT_TRUE(admits(mutual, {authority, ours.Read("client.pem"), ours.Read("client.key")}));
  EXPECT_FALSE(admits(mutual, {authority, theirs.Read("client.pem"), theirs.Read("client.key")}));
  EXPECT_FALSE(admits(mutual, {.authority = authority}));
  EXPECT_EQ(mutual.Get("/readyz").status, 200);
}

TEST(StartUp, AnythingAmissStopsIt) {
  const ScratchFolder folder;
  MakeCertificates(folder);
  const std::string certificate = folder / "server.pem";
  const std::string key = folder / "server.key";
  const std::string junk = folder.Write("junk", "not PEM");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"--token-file", folder.Write("blank", " \n")}, "no token"},
      {{"--token-file", folder.Write("spaced", "a\n\nBearer b\n")}, "line 3"},
      {{"--token-file", folder / "missing"}, "cannot be read"},
      {{"--token-file", ""}, "--token-file"},
      {{"--tls-cert", junk, "--tls-key", key}, "--tls-cert"},
      {{"--tls-cert", certificate, "--tls-key", folder / "client.key"}, "--tls-key"},
      {{"--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", junk}, "--tls-client-ca"},
      {{"--tls-client-ca", folder / "ca.pem"}, "needs both"},
      {{"--grpc-address", SharedServer().address()}, "in use"},
      {{"--metrics-address", SharedServer().metrics_address()}, "in use"},
      {{"--grpc-address", "50051"}, "HOST:PORT"},
      {{"--workers", "0"}, "--workers"},
      {{"--max-run-time", "nan"}, "--max-run-time"},
      {{"--memory-budget", "64MiB"}, "--memory-budget"},
      {{"--formats", "jpeg,svg"}, "svg"},
  };
  for (const auto& [flags, words] : cases) {
    ServerProcess server(flags);
    ASSERT_EQ(server.address(), "") << words;
    EXPECT_THAT(server.Wait(), testing::AnyOf(1, 2)) << words;
    EXPECT_THAT(server.Log(), HasSubstr(words));
  }
  for (const char* variable : {"KERF_WORKERS=many", "KERF_TOKEN_FILE=", "KERF_TLS_CERT="}) {
    ServerProcess server({}, {variable});
    ASSERT_EQ(server.address(), "") << variable;
    EXPECT_EQ(server.Wait(), 2);
  }
}

}  // namespace
}  // namespace kerf
