"""Our side of Lambda's Extensions API, against a loopback server that plays the other."""

import queue
import threading

from engine.lifecycle import background
from infra.aws.after_reply import AfterReply
from tests.support.upstream import Reply


def test_it_asks_for_the_next_event_only_when_the_remaining_work_is_done(upstream):
    asked, invoke, work_may_end = queue.Queue(), threading.Semaphore(0), threading.Event()

    def next_event(request):
        asked.put((request.headers["lambda-extension-identifier"], work_may_end.is_set()))
        invoke.acquire()
        return {"eventType": "INVOKE"}

    upstream.route(
        "/2020-01-01/extension/register", Reply({}, headers={"Lambda-Extension-Identifier": "e1"})
    )
    upstream.route("/2020-01-01/extension/event/next", next_event)
    extension = AfterReply(upstream.url.removeprefix("http://"))
    assert upstream.requests[0].json == {"events": ["INVOKE"]}
    assert asked.get(timeout=20) == ("e1", False)

    invoke.release()
    extension.end_invocation([background.start(work_may_end.wait).wait])
    threading.Timer(0.05, work_may_end.set).start()
    assert asked.get(timeout=20) == ("e1", True)
