/* Takes URLs apart with the parser that will fetch them, so that both agree on the host. */
#include "adapters/http/http.h"

#include <curl/curl.h>

const char *tw_url_parse(tw_url *url, const char *base, const char *reference) {
  *url = (tw_url){0};
  CURLU *parts = curl_url();
  CURLUcode code = parts ? CURLUE_OK : CURLUE_OUT_OF_MEMORY;
  if (!code && base) code = curl_url_set(parts, CURLUPART_URL, base, 0);
  if (!code) code = curl_url_set(parts, CURLUPART_URL, reference, CURLU_NON_SUPPORT_SCHEME);
  if (!code && (code = curl_url_get(parts, CURLUPART_USER, &url->user, 0)) == CURLUE_NO_USER) code = CURLUE_OK;
  if (!code && (code = curl_url_get(parts, CURLUPART_PASSWORD, &url->password, 0)) == CURLUE_NO_PASSWORD)
    code = CURLUE_OK;
  if (!code) code = curl_url_set(parts, CURLUPART_USER, NULL, 0);
  if (!code) code = curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0);
  if (!code) code = curl_url_set(parts, CURLUPART_FRAGMENT, NULL, 0);
  if (!code) code = curl_url_get(parts, CURLUPART_SCHEME, &url->scheme, 0);
  if (!code) code = curl_url_get(parts, CURLUPART_HOST, &url->host, 0);
  if (!code) code = curl_url_get(parts, CURLUPART_PORT, &url->port, CURLU_DEFAULT_PORT);
  if (!code) code = curl_url_get(parts, CURLUPART_URL, &url->url, 0);
  curl_url_cleanup(parts);
  return code ? curl_url_strerror(code) : NULL;
}

void tw_url_free(tw_url *url) {
  char *parts[] = {url->url, url->scheme, url->host, url->port, url->user, url->password};
  for (size_t i = 0; i < TW_COUNT(parts); i++) curl_free(parts[i]);
}
