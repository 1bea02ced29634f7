#include "kreach/Support/Http.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/SharedLibrary.h"
#include <curl/curl.h>
#include <llvm/ADT/StringRef.h>
#include <memory>

namespace kreach {
namespace {

const SharedLibrary &curlLibrary() {
  static const SharedLibrary Loaded = [] {
    SharedLibrary Library("libcurl.so.4", "libcurl4");
    Library.get<decltype(curl_global_init)>("curl_global_init")(
        CURL_GLOBAL_DEFAULT);
    return Library;
  }();
  return Loaded;
}

#define CURL_CALL(Name) KREACH_FUNCTION_OF(curlLibrary(), Name)

struct CurlDeleter {
  void operator()(CURL *Handle) const { CURL_CALL(curl_easy_cleanup)(Handle); }
  void operator()(curl_slist *List) const {
    CURL_CALL(curl_slist_free_all)(List);
  }
};

struct Reception {
  HttpResponse Response;
  size_t BodyLimit = 0;
  bool WasTooLarge = false;
};

size_t receiveBody(char *Data, size_t, size_t Size, void *Context) {
  auto &Into = *static_cast<Reception *>(Context);
  if (Into.Response.Body.size() + Size > Into.BodyLimit) {
    Into.WasTooLarge = true;
    return 0;
  }
  Into.Response.Body.append(Data, Size);
  return Size;
}

size_t receiveHeader(char *Data, size_t, size_t Size, void *Context) {
  constexpr size_t MaxHeaders = 256;
  auto &Headers = static_cast<Reception *>(Context)->Response.Headers;
  llvm::StringRef Line(Data, Size);
  if (Line.starts_with("HTTP/"))
    Headers.clear(); // Those of a proxy or of "100 Continue".
  else if (auto [Name, Value] = Line.split(':');
           !Value.empty() && Headers.size() < MaxHeaders)
    Headers[Name.lower()] = Value.trim();
  return Size;
}

std::unique_ptr<curl_slist, CurlDeleter> headerList(const HttpRequest &From) {
  std::unique_ptr<curl_slist, CurlDeleter> List(
      CURL_CALL(curl_slist_append)(nullptr, "Expect:"));
  for (const auto &[Name, Value] : From.Headers) {
    std::string Line = Name + ": " + Value;
    if (Line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw InputError("the value for the HTTP header {} holds a line break",
                       Name);
    CURL_CALL(curl_slist_append)(List.get(), Line.c_str());
  }
  return List;
}

/// "host:port", without the credentials that a URL may carry.
llvm::StringRef authorityOf(llvm::StringRef Url) {
  llvm::StringRef Rest = Url.split("://").second;
  Rest = Rest.take_front(Rest.find_first_of("/?#"));
  return Rest.drop_front(Rest.rfind('@') + 1);
}

bool isLoopback(llvm::StringRef Authority) {
  llvm::StringRef Host = Authority.split(':').first;
  return Host == "localhost" || Host == "127.0.0.1" ||
         Authority.starts_with("[::1]");
}

[[noreturn]] void reportHttpFailure(const HttpRequest &Request, CURLcode Code,
                                    bool WasTooLarge) {
  using Cause = HttpFailure::Cause;
  std::string Host = authorityOf(Request.Url).str();
  if (Code == CURLE_URL_MALFORMAT)
    throw InputError("the URL for '{}' is malformed", Host);
  if (WasTooLarge)
    throw HttpFailure(Cause::TooLarge,
                      fmt::format("the answer from {} is longer than {} bytes",
                                  Host, Request.BodyLimit));
  if (Code == CURLE_OPERATION_TIMEDOUT)
    throw HttpFailure(Cause::TimedOut,
                      fmt::format("the request to {} timed out", Host));
  throw HttpFailure(Cause::Connection,
                    fmt::format("no answer from {}: {}", Host,
                                CURL_CALL(curl_easy_strerror)(Code)));
}

} // namespace

std::string HttpResponse::header(const std::string &Name) const {
  auto Found = Headers.find(Name);
  return Found == Headers.end() ? "" : Found->second;
}

HttpResponse sendHttp(const HttpRequest &Request) {
  if (!isHttpUrl(Request.Url))
    throw InputError("'{}' is not an http:// or https:// URL", Request.Url);
  std::unique_ptr<CURL, CurlDeleter> Handle(CURL_CALL(curl_easy_init)());
  if (!Handle)
    throw Failure("libcurl failed to start");
  auto Set = [&](CURLoption Option, auto Value) {
    CURL_CALL(curl_easy_setopt)(Handle.get(), Option, Value);
  };

  Reception Into{.BodyLimit = Request.BodyLimit};
  auto Headers = headerList(Request);
  Set(CURLOPT_URL, Request.Url.c_str());
  Set(CURLOPT_USERAGENT, fmt::format("kreach/{}", version()).c_str());
  Set(CURLOPT_HTTPHEADER, Headers.get());
  Set(CURLOPT_ACCEPT_ENCODING, "gzip");
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_TIMEOUT_MS, long(Request.Timeout.count()));
  Set(CURLOPT_CONNECTTIMEOUT, 30L);
  Set(CURLOPT_WRITEFUNCTION, receiveBody);
  Set(CURLOPT_WRITEDATA, &Into);
  Set(CURLOPT_HEADERFUNCTION, receiveHeader);
  Set(CURLOPT_HEADERDATA, &Into);
  // A proxy from the environment would look for the server on its own machine.
  if (isLoopback(authorityOf(Request.Url)))
    Set(CURLOPT_PROXY, "");
  if (Request.Body) {
    Set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(Request.Body->size()));
    Set(CURLOPT_POSTFIELDS, Request.Body->data());
  }

  if (CURLcode Code = CURL_CALL(curl_easy_perform)(Handle.get()))
    reportHttpFailure(Request, Code, Into.WasTooLarge);
  long Status = 0;
  CURL_CALL(curl_easy_getinfo)(Handle.get(), CURLINFO_RESPONSE_CODE, &Status);
  Into.Response.Status = int(Status);
  return std::move(Into.Response);
}

bool isHttpUrl(std::string_view Text) {
  return llvm::StringRef(Text).starts_with_insensitive("http://") ||
         llvm::StringRef(Text).starts_with_insensitive("https://");
}

std::string percentEncode(std::string_view Text, std::string_view Keep) {
  std::string Encoded;
  for (unsigned char Byte : Text)
    if (std::isalnum(Byte) || llvm::StringRef("-._~").contains(Byte) ||
        llvm::StringRef(Keep).contains(Byte))
      Encoded += char(Byte);
    else
      Encoded += fmt::format("%{:02X}", Byte);
  return Encoded;
}

} // namespace kreach
