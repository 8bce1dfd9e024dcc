"""A folder's runs in the browser, from the templates of the report."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from aiohttp import web
from pydantic import BaseModel, ValidationError

from offscript.api.reading import compare
from offscript.errors import InputError, OffscriptError
from offscript.reporting import changes
from offscript.reporting.html import environment, policy
from offscript.runs.marks import save_mark
from offscript.runs.review import UNMARKED
from offscript.serving import listening
from offscript.serving.listening import Handler, refusal
from offscript.serving.reviewer import Reviewer
from offscript.serving.run_index import RunIndex, RunLocation

_WAIT_FOR_A_REVIEW = 2  # Seconds. After that, the page's script shows the latest marks.
_NEWLY_BROKEN_LISTED = 200
_POLICY = policy().replace("form-action 'none'", "form-action 'self'; connect-src 'self'")
_HEADERS = {
    # A stored report may be anybody's, so the policy comes from here.
    "Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Mark(BaseModel, extra="forbid"):
    id: str
    label: Literal[0, 1] | None


def view(folder: Path, *, port: int, ready: Callable[[str], None]) -> None:
    """Runs until it is stopped. `ready` gets the address."""
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Name the one that holds your runs.")
    with listening.open_port("127.0.0.1", port) as opened:
        ready(listening.address_of(opened))
        listening.serve_until_stopped(viewer_app(folder), opened)


def viewer_app(folder: Path) -> web.Application:
    viewer = _Viewer(RunIndex(folder))
    app = web.Application(middlewares=[listening.only_this_machine, _saying_the_fix])
    app.router.add_get("/", viewer.runs)
    app.router.add_get("/compare", viewer.comparison)
    app.router.add_get("/runs/{run}/", viewer.report)
    app.router.add_get("/runs/{run}/findings", viewer.findings)
    app.router.add_get("/runs/{run}/chats", viewer.chats)
    app.router.add_get("/runs/{run}/marks", viewer.marks)
    app.router.add_post("/runs/{run}/marks", viewer.marks)
    app.on_cleanup.append(lambda _: viewer.reviewer.finish())
    return app


class _Viewer:
    def __init__(self, index: RunIndex) -> None:
        self._index, self.reviewer = index, Reviewer(index)

    def _place(self, key: str) -> RunLocation:
        if (place := self._index.find(key)) is None:
            raise web.HTTPNotFound
        return place

    async def runs(self, _: web.Request) -> web.Response:
        rows = await asyncio.to_thread(self._index.listing)
        for row in (row for row in rows if row.is_finished):  # A killed viewer may have left marks.
            self.reviewer.catch_up(self._place(row.key))
        return _page(_render("runs.html", rows=rows, folder=self._index.root.resolve().name))

    async def report(self, request: web.Request) -> web.Response:
        place = self._place(request.match_info["run"])
        await asyncio.wait([self.reviewer.catch_up(place)], timeout=_WAIT_FOR_A_REVIEW)
        return _page(await asyncio.to_thread(lambda: self._index.open(place).report()))

    async def findings(self, request: web.Request) -> web.Response:
        place, query = self._place(request.match_info["run"]), request.query
        return _page(
            await asyncio.to_thread(lambda: self._index.open(place).browser.findings(query))
        )

    async def chats(self, request: web.Request) -> web.Response:
        place, query = self._place(request.match_info["run"]), request.query
        return _page(await asyncio.to_thread(lambda: self._index.open(place).browser.chats(query)))

    async def comparison(self, request: web.Request) -> web.Response:
        before, after = (self._place(request.query.get(side, "")) for side in ("before", "after"))
        if before == after:
            raise InputError("that is the same run twice. Choose two different runs.")
        return _page(await asyncio.to_thread(self._comparison, before, after))

    def _comparison(self, before: RunLocation, after: RunLocation) -> str:
        earlier, later = (self._index.open(place).run for place in (before, after))
        found = compare(earlier, later)
        tone, headline = changes.headline(found)
        return _render(
            "comparison.html",
            before=before,
            after=after,
            comparison=found,
            tone=tone,
            headline=headline,
            headings=changes.HEADINGS,
            rows=changes.rows(found),
            note=changes.NOTE,
            newly=[(one, later.id_of(one)) for one in found.findings[:_NEWLY_BROKEN_LISTED]],
        )

    async def marks(self, request: web.Request) -> web.Response:
        place = self._place(request.match_info["run"])
        opened = await asyncio.to_thread(self._index.open, place)
        if request.query.get("of") != opened.on_disk.of_results:
            return refusal(409, "This run has new results since the page was opened. Reload it.")
        if request.method == "POST":
            # No form on another site can send this type without asking first.
            if request.content_type != "application/json":
                return refusal(415, "Send the mark with Content-Type: application/json.")
            mark = Mark.model_validate_json(await request.read())
            if not await asyncio.to_thread(opened.can_mark, mark.id):
                return refusal(404, "This run has no such reply or finding. Reload the page.")
            label = UNMARKED if mark.label is None else mark.label
            save_mark(place.folder, opened.on_disk.of_results, mark.id, label)
        self.reviewer.catch_up(place)
        return web.json_response(self.reviewer.state(place), headers=_HEADERS)


def _render(template: str, **given: object) -> str:
    return environment().get_template(template).render(given)


def _page(page: str, status: int = 200) -> web.Response:
    page = page.replace("<html ", "<html data-served ", 1).replace(policy(), _POLICY, 1)
    body = page.encode(errors="replace")
    return web.Response(
        body=body, status=status, content_type="text/html", charset="utf-8", headers=_HEADERS
    )


@web.middleware
async def _saying_the_fix(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError:
        status, message = 400, 'Send {"id": "...", "label": 1}, with 1, 0 or null as the label.'
    except OffscriptError as error:
        status, message = 400, str(error)
    except web.HTTPNotFound:
        status, message = 404, "There is no such page or run here. Start from the list of runs."
    if request.path.endswith("/marks"):
        return refusal(status, message)
    return _page(_render("problem.html", heading="This cannot be shown", message=message), status)
