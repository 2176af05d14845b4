"""OSV's advisories and Tavily's search."""

import os
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from fumehood.host.deadline import Deadline
from fumehood.model.advice import Lead
from fumehood.model.base import Untrusted, clipped, json_or_none
from fumehood.services.retrying import ServiceError, refusal, retried, time_limited
from fumehood.syntax.data import items, table
from fumehood.syntax.hosts import is_loopback

TAVILY_KEY = "TAVILY_API_KEY"
_SECONDS = 15
# OSV works on a query for up to 20 s, and then answers with a page that may hold only the next one's token.
_OSV_SECONDS = 30
_MOST_PAGES, _MOST_ADVISORIES, _MOST_RESULTS = 20, 50, 3


def advisories(ecosystem: str, name: str, version: str, deadline: Deadline) -> list[Lead]:
    url = f"{os.environ.get('FUMEHOOD_OSV_URL', 'https://api.osv.dev').rstrip('/')}/v1/query"
    query: dict[str, Any] = {"package": {"name": name, "ecosystem": ecosystem}, "version": version}
    found: list[dict[str, Any]] = []
    for _ in range(_MOST_PAGES):
        page = _post(url, query, "", deadline, _OSV_SECONDS)
        found += (one for one in map(table, items(page.get("vulns"))) if one.get("id") and not one.get("withdrawn"))
        if not (token := page.get("next_page_token")):
            break
        query = query | {"page_token": token}
    if token and not found:
        raise ServiceError(f"{urlsplit(url).hostname} had not finished its search after {_MOST_PAGES} pages")
    # Reports of malicious packages first.
    found.sort(key=lambda one: not str(one["id"]).startswith("MAL-"))
    return [
        Lead(
            source="osv",
            subject=Untrusted(f"{name} {version}"),
            title=clipped(str(one["id"]), 80),
            url=clipped(f"https://osv.dev/vulnerability/{quote(clipped(str(one['id']), 80), safe='')}", 300),
            text=clipped(str(one.get("summary") or one.get("details") or ""), 300),
        )
        for one in found[:_MOST_ADVISORIES]
    ]


def search(subject: str, query: str, key: str, deadline: Deadline) -> list[Lead]:
    url = f"{os.environ.get('FUMEHOOD_TAVILY_URL', 'https://api.tavily.com').rstrip('/')}/search"
    answer = _post(url, {"query": query, "search_depth": "basic", "max_results": _MOST_RESULTS}, key, deadline)
    if not isinstance(answer.get("results"), list):
        raise ServiceError(f"{urlsplit(url).hostname} gave a reply with no results in it")
    results = [
        {name: str(value).replace(key, "[key]") for name, value in table(one).items()} for one in answer["results"]
    ]
    return [
        Lead(
            source="tavily",
            subject=Untrusted(subject),
            title=clipped(one.get("title", ""), 120),
            url=clipped(one["url"], 300),
            text=clipped(one.get("content", ""), 300),
        )
        for one in results[:_MOST_RESULTS]
        if one.get("url", "").startswith(("https://", "http://"))
    ]


def _post(url: str, body: dict[str, Any], key: str, deadline: Deadline, seconds: float = _SECONDS) -> dict[str, Any]:
    host = urlsplit(url).hostname or "the service"
    headers = {"authorization": f"Bearer {key}"} if key else {}

    def attempt() -> dict[str, Any]:
        try:
            response = httpx.post(url, json=body, headers=headers, timeout=seconds, trust_env=not is_loopback(host))
        except httpx.TimeoutException:
            raise ServiceError(f"{host} gave no answer within {seconds:g} s", timed_out=True) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise ServiceError(f"{host} could not be reached ({type(error).__name__})", passing=True) from None
        answer = json_or_none(response.content)
        if not response.is_success:
            said = str(table(table(answer).get("detail")).get("error") or table(answer).get("message") or "")
            raise refusal(host, response.status_code, response.headers, said.replace(key, "[key]") if key else said)
        if not isinstance(answer, dict):
            raise ServiceError(f"{host} gave a reply that is no JSON object", passing=True)
        return answer

    return retried(lambda: time_limited(attempt, deadline, seconds), deadline)
