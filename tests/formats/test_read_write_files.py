from base64 import b64decode

import pytest
from botocore.exceptions import ConnectionClosedError

from tests.support.build import node

TO_FILE = node("convertToFile", 1.1, {"operation": "toText", "sourceProperty": "text"})


@pytest.fixture(params=["bucket", "disk"])
def either(request, make_world, tmp_path):
    return make_world(files=tmp_path if request.param == "disk" else None)


def write(world, path, *texts, **options):
    writer = node("readWriteFile", 1, {"operation": "write", "fileName": path, "options": options})
    return world.through(TO_FILE, writer, items=[{"text": text} for text in texts])


def read(world, selector, version=1):
    return world.through(node("readWriteFile", version, {"fileSelector": selector}))


def contents(run):
    return [b64decode(item["binary"]["data"]["data"]).decode() for item in run.items()]


def test_what_one_execution_writes_another_reads(either):
    assert write(either, "/data/log.txt", "a").json() == [{"fileName": "/data/log.txt"}]
    write(either, "C:\\data\\log.txt", "b", "c", append=True)
    either.restart()
    run = read(either, "./data/x/../log.txt")
    assert contents(run) == ["abc"]
    assert run.json() == [
        {"mimeType": "text/plain", "fileType": "text", "fileName": "log.txt"}
        | {"fileExtension": "txt", "fileSize": "3 B"}
    ]
    assert read(either, "/none").json() == []
    assert 'No file matches "/none"' in read(either, "/none", 1.1).error


def test_selectors(either):
    for path in ("d/a.txt", "d/b[1].csv", "d/.hidden.txt", "d/e/f/c.txt"):
        either.services.folder.write(path, path.encode())
    assert contents(read(either, "/d/*")) == ["d/a.txt", "d/b[1].csv"]
    assert contents(read(either, "/**/*.{txt,md}")) == ["d/a.txt", "d/e/f/c.txt"]
    assert contents(read(either, "/d/b[1].*")) == ["d/b[1].csv"]
    older = node("readBinaryFiles", 1, {"fileSelector": "/d/[ab].*"})
    assert contents(either.through(older)) == ["d/a.txt"]


def test_the_older_nodes(world):
    writer = node("writeBinaryFile", 1, {"fileName": "a.txt"})
    reader = node("readBinaryFile", 1, {"filePath": "a.txt", "dataPropertyName": "copy"})
    assert list(
        world.through(TO_FILE, writer, reader, items=[{"text": "x"}]).items()[0]["binary"]
    ) == ["data", "copy"]
    assert "no file" in world.through(node("readBinaryFile", 1, {"filePath": "b"})).error


def test_many_files_read_after_many_items_do_not_each_list_them_all(make_world, tmp_path):
    for number in range(101):
        (tmp_path / f"{number}.txt").write_text("x")
    rows = node("splitOut", 1, {"fieldToSplitOut": "rows"})
    reader = node("readBinaryFiles", 1, {"fileSelector": "*"}, name="Read")
    field = {"name": "job", "value": "={{ $('Start').item.json.job }}"}
    traced = node("set", 2, {"values": {"string": [field]}})
    given = [{"job": "a", "rows": [{}] * 1000}]
    run = make_world(files=tmp_path).through(rows, reader, traced, items=given)
    assert run.json() == [{"job": "a"}] * 101
    assert {len(item["pairedItem"]) for item in run.items("Read")} == {2}


def test_no_path_leaves_the_folder(either):
    for path in ("../x", "/a/../../documents/x", "..\\x"):
        assert "leads out" in write(either, path, "x").error
        assert "leads out" in read(either, path).error


def test_nor_does_a_link(make_world, tmp_path):
    (inside := tmp_path / "inside").mkdir()
    (tmp_path / "outside.txt").write_text("private")
    (inside / "link.txt").symlink_to(tmp_path / "outside.txt")
    world = make_world(files=inside)
    assert "leads out" in read(world, "link.txt").error
    assert read(world, "*").json() == []


def test_an_append_survives_a_rival_and_a_lost_reply(world):
    world.services.folder.write("log", b"start ")

    def disturb(call, proceed):
        if call.operation != "PutObject" or call.params["Key"] != "files/log":
            return proceed()
        if not seen:
            seen.append("rival")
            world.services.folder.append("log", b"rival ", "other")
        reply = proceed()
        if call.params["Body"].endswith(b"ours") and seen == ["rival"]:
            seen.append("lost")
            raise ConnectionClosedError(endpoint_url="s3")
        return reply

    seen = []
    world.stack.lambdas.on_error = lambda *_: None
    world.stack.cloud.intercept = disturb
    assert world.finish(write(world, "log", "ours", append=True)).status == "success"
    assert (seen, world.services.folder.read("log")) == (["rival", "lost"], b"start rival ours")


def test_the_files_of_a_folder_come_before_those_of_its_folders(world):
    for path in ("a/b/c.txt", "a/z.txt", "z.txt"):
        write(world, path, path)
    assert contents(read(world, "**")) == ["z.txt", "a/z.txt", "a/b/c.txt"]
