/* One HTTP request and its response, on libcurl. Redirects, retries and who may see credentials are decided in Lua.
 *
 * Call order: tw_http_new, tw_http_add_header, tw_http_send, tw_http_status and tw_http_header, then either
 * tw_http_close or tw_http_body, which takes the exchange over. The socket is read only when the bytes before have been
 * taken, so memory is bounded, and only time spent waiting for the server counts towards the time-out. */
#ifndef TW_HTTP_H
#define TW_HTTP_H

#include "core/io/input.h"

TW_FFI_BEGIN
typedef struct tw_http tw_http;

/* Everything is copied. */
typedef struct {
  const char *name; /* for messages */
  const char *url, *method;
  const char *login;   /* "user:password"; may be NULL */
  const char *ca_file; /* may be NULL */
  const char *body;    /* may be NULL */
  size_t body_size;
  double timeout; /* seconds */
  bool avoids_proxy;
} tw_http_request;

typedef enum { TW_HTTP_ANSWERED, TW_HTTP_CONNECTION_FAILED, TW_HTTP_FAILED } tw_http_outcome;

tw_http *tw_http_new(const tw_http_request *request, tw_error *error);
bool tw_http_add_header(tw_http *http, const char *line, tw_error *error);
/* Waits for the first bytes of the body, or for the end. A failed connection may be worth another try. */
tw_http_outcome tw_http_send(tw_http *http, tw_error *error);
/* 0 if none has come. */
int32_t tw_http_status(tw_http *http);
/* The value of a header that may come several times, counted from 0, or NULL. It lasts until the next call. */
const char *tw_http_header(tw_http *http, const char *name, size_t index);
/* The body as it was sent, which may be gzipped. */
tw_input *tw_http_body(tw_http *http, tw_error *error);
void tw_http_close(tw_http *http);

/* Fails if it is interrupted. */
bool tw_http_sleep(double seconds, tw_error *error);
/* Seconds since 1970, or -1 if it is no date. */
double tw_http_date(const char *text);

typedef struct {
  char *url; /* whole, without the login and the fragment */
  char *scheme, *host, *port;
  char *user, *password; /* percent-encoded; may be NULL */
} tw_url;

/* Reads `reference`, which may be relative if there is a `base`. Returns what is wrong with it, or NULL. Free `url`
 * either way. */
const char *tw_url_parse(tw_url *url, const char *base, const char *reference);
void tw_url_free(tw_url *url);
TW_FFI_END

#endif
