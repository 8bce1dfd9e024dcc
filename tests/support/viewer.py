"""The viewer on a free port, in a thread of this process."""

import asyncio
import contextlib
import threading

from aiohttp import web

from offscript.serving.listening import address_of, open_port
from offscript.serving.viewer import viewer_app


@contextlib.contextmanager
def viewing(folder):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def finish(work):
        asyncio.run_coroutine_threadsafe(work, loop).result()

    runner = web.AppRunner(viewer_app(folder.resolve()))
    with open_port("127.0.0.1", 0) as port:
        try:
            finish(runner.setup())
            finish(web.SockSite(runner, port).start())
            yield address_of(port)
        finally:
            finish(runner.cleanup())
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
