#include "kreach/Support/Http.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/SharedLibrary.h"
#include <arpa/inet.h>
#include <curl/curl.h>
#include <llvm/ADT/StringRef.h>
#include <memory>
#include <mutex>
#include <netdb.h>
#include <thread>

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
  void operator()(CURLU *Url) const { CURL_CALL(curl_url_cleanup)(Url); }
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

std::string urlPart(CURLU *Url, CURLUPart Which) {
  char *Part = nullptr;
  CURL_CALL(curl_url_get)(Url, Which, &Part, 0);
  std::string Copy = Part ? Part : "";
  CURL_CALL(curl_free)(Part);
  return Copy;
}

/// A connection to the unspecified address goes to this machine too.
bool isLocalAddress(const in_addr &Address) {
  return !Address.s_addr || ntohl(Address.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool isLocalInHostsFile(llvm::StringRef Name) {
  static std::mutex Reading;
  std::scoped_lock Held(Reading);
  bool Found = false;
  for (sethostent(0); const hostent *Entry = gethostent();) {
    bool Named = Name.equals_insensitive(Entry->h_name);
    for (char **Alias = Entry->h_aliases; *Alias; ++Alias)
      Named |= Name.equals_insensitive(*Alias);
    Found |= Named && Entry->h_addrtype == AF_INET &&
             isLocalAddress(*reinterpret_cast<in_addr *>(Entry->h_addr));
  }
  endhostent();
  return Found;
}

[[noreturn]] void reportHttpFailure(const HttpRequest &Request,
                                    const std::string &Host, CURLcode Code,
                                    bool WasTooLarge) {
  using Cause = HttpFailure::Cause;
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

std::optional<HttpUrl> HttpUrl::parse(const std::string &Text) {
  std::unique_ptr<CURLU, CurlDeleter> Owner(CURL_CALL(curl_url)());
  CURLU *Url = Owner.get();
  if (CURL_CALL(curl_url_set)(Url, CURLUPART_URL, Text.c_str(), 0))
    return std::nullopt;
  std::string Scheme = urlPart(Url, CURLUPART_SCHEME),
              Query = urlPart(Url, CURLUPART_QUERY);
  if (Scheme != "http" && Scheme != "https")
    return std::nullopt;
  HttpUrl Parts{
      .Host = llvm::StringRef(urlPart(Url, CURLUPART_HOST)).trim("[].").lower(),
      .Path = urlPart(Url, CURLUPART_PATH),
      .Query = Query.empty() ? "" : '?' + Query,
      .IsHttps = Scheme == "https"};
  for (CURLUPart Tail : {CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT})
    CURL_CALL(curl_url_set)(Url, Tail, nullptr, 0);
  Parts.Origin = llvm::StringRef(urlPart(Url, CURLUPART_URL)).rtrim('/');
  return Parts;
}

bool HttpUrl::isLoopback() const {
  if (in_addr Address{}; inet_aton(Host.c_str(), &Address))
    return isLocalAddress(Address);
  if (in6_addr Address{}; inet_pton(AF_INET6, Host.c_str(), &Address) == 1)
    return IN6_IS_ADDR_V4MAPPED(&Address)
               ? isLocalAddress({Address.s6_addr32[3]})
               : IN6_IS_ADDR_LOOPBACK(&Address) ||
                     IN6_IS_ADDR_UNSPECIFIED(&Address);
  return ('.' + Host).ends_with(".localhost") ||
         Host == "localhost.localdomain" || isLocalInHostsFile(Host);
}

std::string HttpResponse::header(const std::string &Name) const {
  auto Found = Headers.find(Name);
  return Found == Headers.end() ? "" : Found->second;
}

HttpResponse sendHttp(const HttpRequest &Request) {
  std::optional<HttpUrl> Url = HttpUrl::parse(Request.Url);
  if (!Url)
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
  // A proxy would see the prompt, and look for the server on its own machine.
  if (Url->isLoopback())
    Set(CURLOPT_PROXY, "");
  if (Request.Body) {
    Set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(Request.Body->size()));
    Set(CURLOPT_POSTFIELDS, Request.Body->data());
  }

  if (CURLcode Code = CURL_CALL(curl_easy_perform)(Handle.get()))
    reportHttpFailure(Request, Url->Host, Code, Into.WasTooLarge);
  long Status = 0;
  curl_off_t RetryAfter = 0;
  CURL_CALL(curl_easy_getinfo)(Handle.get(), CURLINFO_RESPONSE_CODE, &Status);
  CURL_CALL(curl_easy_getinfo)(Handle.get(), CURLINFO_RETRY_AFTER, &RetryAfter);
  Into.Response.Status = int(Status);
  Into.Response.RetryAfter =
      std::chrono::seconds(std::max<curl_off_t>(RetryAfter, 0));
  for (curl_header *Header = nullptr;
       (Header = CURL_CALL(curl_easy_nextheader)(Handle.get(), CURLH_HEADER, -1,
                                                 Header));)
    Into.Response.Headers[llvm::StringRef(Header->name).lower()] =
        Header->value;
  return std::move(Into.Response);
}

HttpResponse sendHttp(HttpRequest Request, const HttpRetries &Retries) {
  using namespace std::chrono;
  using Cause = HttpFailure::Cause;
  auto Left = [&] { return Retries.Deadline - steady_clock::now(); };
  for (unsigned Try = 1;; ++Try) {
    milliseconds Allowed = std::max(ceil<milliseconds>(Left()), 1ms);
    if (Request.Timeout == 0ms || Allowed < Request.Timeout)
      Request.Timeout = Allowed;
    HttpResponse Answer;
    std::exception_ptr Lost;
    try {
      Answer = sendHttp(Request);
      if (Retries.Amend)
        Retries.Amend(Answer);
    } catch (const HttpFailure &Error) {
      if (Error.Why == Cause::TooLarge || Left() <= 0ms)
        throw;
      Lost = std::current_exception();
      Answer.Body = Error.what();
    }
    int Status = Answer.Status;
    std::optional<HttpRetries::Seconds> Wait;
    if (Try < Retries.Tries && (Lost || Status == 408 || Status == 409 ||
                                Status == 429 || Status >= 500))
      Wait = Answer.Headers.contains("retry-after")
                 ? HttpRetries::Seconds(Answer.RetryAfter)
                 : Retries.FirstWait * (1 << (Try - 1));
    if (Retries.AfterTry)
      Retries.AfterTry(Answer, Wait);
    if (!Wait && Lost)
      std::rethrow_exception(Lost);
    if (!Wait)
      return Answer;
    if (*Wait >= Left())
      throw HttpFailure(
          Cause::TimedOut,
          fmt::format("{}; no time is left to wait {:.0f}s for it",
                      Lost ? Answer.Body
                           : fmt::format("the server answered HTTP {}", Status),
                      Wait->count()));
    std::this_thread::sleep_for(*Wait);
  }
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
