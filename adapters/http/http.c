/* Drives one transfer through libcurl's multi interface, as its reader asks for bytes. */
#include "adapters/http/http.h"

#include "core/base/interrupt.h"
#include "core/base/memory.h"

#include <curl/curl.h>
#include <poll.h>
#include <time.h>

enum { GLANCE_MS = 50, RECEIVE_SIZE = 256 * 1024 };

struct tw_http {
  CURLM *multi;
  CURL *easy;
  struct curl_slist *headers;
  tw_buffer received;
  size_t taken;
  double timeout;
  bool ended;
  CURLcode result;
  char detail[CURL_ERROR_SIZE];
  char name[];
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool may_go_on(tw_error *error) {
  return !tw_interrupt_pending() || tw_fail(error, "interrupted; nothing is published");
}

static size_t receive(char *bytes, size_t one, size_t size, void *state) {
  tw_http *http = state;
  return tw_buffer_append(&http->received, bytes, one * size) ? size : 0;
}

static CURLcode configure(tw_http *http, const tw_http_request *request) {
  CURLcode code = CURLE_OK;
#define SET(option, value) (code = code ? code : curl_easy_setopt(http->easy, CURLOPT_##option, value))
  SET(URL, request->url);
  SET(PROTOCOLS_STR, "http,https");
  SET(USERPWD, request->login);
  SET(USERAGENT, "tideway");
  SET(ERRORBUFFER, http->detail);
  SET(WRITEFUNCTION, receive);
  SET(WRITEDATA, http);
  SET(BUFFERSIZE, (long)RECEIVE_SIZE);
  SET(NOSIGNAL, 1L);
  SET(QUICK_EXIT, 1L); /* closing does not wait for a name server */
  SET(CONNECTTIMEOUT_MS, (long)(request->timeout * 1000) + 1000);
  /* libcurl would accept a gzip stream that stops short, and would unpack all that has come at once. */
  SET(ACCEPT_ENCODING, "gzip");
  SET(HTTP_CONTENT_DECODING, 0L);
  SET(CUSTOMREQUEST, request->method);
  if (request->avoids_proxy) SET(PROXY, "");
  if (request->ca_file) {
    SET(CAINFO, request->ca_file);
    SET(CAPATH, NULL);
  }
  if (request->body) {
    SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
    SET(COPYPOSTFIELDS, request->body);
  }
#undef SET
  return code;
}

tw_http *tw_http_new(const tw_http_request *request, tw_error *error) {
  size_t name_size = strlen(request->name) + 1;
  tw_http *http = tw_alloc_zeroed(sizeof *http + name_size);
  if (!http) return tw_fail_memory(error), NULL;
  memcpy(http->name, request->name, name_size);
  http->timeout = request->timeout;
  http->easy = curl_easy_init();
  http->multi = curl_multi_init();
  CURLcode code = http->easy && http->multi ? configure(http, request) : CURLE_OUT_OF_MEMORY;
  if (!code) return http;
  tw_http_close(http);
  return tw_fail(error, "cannot read %s: %s", request->name, curl_easy_strerror(code)), NULL;
}

void tw_http_close(tw_http *http) {
  curl_multi_remove_handle(http->multi, http->easy);
  curl_easy_cleanup(http->easy);
  curl_multi_cleanup(http->multi);
  curl_slist_free_all(http->headers);
  tw_buffer_free(&http->received);
  tw_free(http);
}

bool tw_http_add_header(tw_http *http, const char *line, tw_error *error) {
  struct curl_slist *headers = curl_slist_append(http->headers, line);
  if (!headers) return tw_fail_memory(error);
  http->headers = headers;
  return true;
}

static bool fail_transfer(const tw_http *http, tw_error *error) {
  const char *detail = http->detail[0] ? http->detail : curl_easy_strerror(http->result);
  switch (http->result) {
    case CURLE_WRITE_ERROR: return tw_fail_memory(error);
    case CURLE_OPERATION_TIMEDOUT:
      return tw_fail(error, "%s sent nothing for %g s; `timeout` allows longer", http->name, http->timeout);
    case CURLE_PARTIAL_FILE: return tw_fail(error, "the response from %s was cut off: %s", http->name, detail);
    case CURLE_PEER_FAILED_VERIFICATION:
      return tw_fail(error, "cannot trust %s: %s\nFor a private certificate authority, give `ca_file`.", http->name,
                     detail);
    default: return tw_fail(error, "cannot read %s: %s", http->name, detail);
  }
}

static curl_off_t amount(const tw_http *http, CURLINFO which) {
  curl_off_t size = 0;
  return curl_easy_getinfo(http->easy, which, &size) ? 0 : size;
}

/* Returns with bytes to take, or at the end of a whole response. */
static bool await_bytes(tw_http *http, tw_error *error) {
  if (http->taken < http->received.size) return true;
  http->taken = http->received.size = 0;
  double since = now();
  while (!http->ended && !http->received.size) {
    if (!may_go_on(error)) return false;
    curl_off_t sent = amount(http, CURLINFO_SIZE_UPLOAD_T);
    int count = 0;
    CURLMcode code = curl_multi_poll(http->multi, NULL, 0, GLANCE_MS, NULL);
    if (!code) code = curl_multi_perform(http->multi, &count);
    if (code) return tw_fail(error, "cannot read %s: %s", http->name, curl_multi_strerror(code));
    if (amount(http, CURLINFO_SIZE_UPLOAD_T) > sent) since = now();
    const CURLMsg *end = curl_multi_info_read(http->multi, &count);
    http->ended = end || (!http->received.size && now() - since > http->timeout);
    if (http->ended) http->result = end ? end->data.result : CURLE_OPERATION_TIMEDOUT;
  }
  return http->received.size || !http->result || fail_transfer(http, error);
}

tw_http_outcome tw_http_send(tw_http *http, tw_error *error) {
  if (curl_easy_setopt(http->easy, CURLOPT_HTTPHEADER, http->headers) || curl_multi_add_handle(http->multi, http->easy))
    return tw_fail_memory(error), TW_HTTP_FAILED;
  if (await_bytes(http, error)) return TW_HTTP_ANSWERED;
  static const CURLcode passing[] = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY,
                                     CURLE_COULDNT_CONNECT,      CURLE_OPERATION_TIMEDOUT,
                                     CURLE_SSL_CONNECT_ERROR,    CURLE_GOT_NOTHING,
                                     CURLE_SEND_ERROR,           CURLE_RECV_ERROR,
                                     CURLE_PARTIAL_FILE,         CURLE_HTTP2,
                                     CURLE_HTTP2_STREAM};
  for (size_t i = 0; i < TW_COUNT(passing); i++)
    if (http->result == passing[i]) return TW_HTTP_CONNECTION_FAILED;
  return TW_HTTP_FAILED;
}

int32_t tw_http_status(tw_http *http) {
  long status = 0;
  return curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status) ? 0 : (int32_t)status;
}

const char *tw_http_header(tw_http *http, const char *name, size_t index) {
  struct curl_header *header = NULL;
  return curl_easy_header(http->easy, name, index, CURLH_HEADER, -1, &header) ? NULL : header->value;
}

static bool read_body(void *state, char *bytes, size_t size, size_t *got, tw_error *error) {
  tw_http *http = state;
  if (!await_bytes(http, error)) return false;
  *got = TW_MIN(size, http->received.size - http->taken);
  if (*got) memcpy(bytes, http->received.bytes + http->taken, *got);
  http->taken += *got;
  return true;
}

static void close_body(void *state) { tw_http_close(state); }

static double fraction_of_body(const void *state) {
  curl_off_t length = amount(state, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  return length > 0 ? (double)amount(state, CURLINFO_SIZE_DOWNLOAD_T) / (double)length : 0;
}

tw_input *tw_http_body(tw_http *http, tw_error *error) {
  static const tw_byte_source source = {read_body, close_body, fraction_of_body};
  return tw_input_new(&source, http, http->name, false, error);
}

bool tw_http_sleep(double seconds, tw_error *error) {
  double end = now() + seconds;
  while (now() < end && !tw_interrupt_pending()) poll(NULL, 0, GLANCE_MS);
  return may_go_on(error);
}

double tw_http_date(const char *text) { return (double)curl_getdate(text, NULL); }
