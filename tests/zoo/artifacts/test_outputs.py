import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from zoo import InputError
from zoo.artifacts.atomic import atomic_write_directory
from zoo.artifacts.outputs import claim_output
from zoo.paths import PROJECT_ROOT

# Stops in the middle of a write, until it is killed.
WRITER_PROGRAM = """
import sys, pathlib
from zoo.artifacts.outputs import claim_output

with claim_output(pathlib.Path(sys.argv[1]), force=False) as output:
    with output.write_directory() as directory:
        (directory / "part").write_text("partial")
        print("writing", flush=True)
        input()
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes and links")


def write_output(path, content=b"new", force=False):
    with claim_output(path, force=force) as output:
        output.write_bytes(content)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_replacement_keeps_the_mode_and_the_symbolic_link(tmp_path, mode):
    (tmp_path / "file").touch()
    (tmp_path / "file").chmod(mode)
    (tmp_path / "link").symlink_to("file")
    write_output(tmp_path / "link", force=True)
    assert (tmp_path / "file").read_bytes() == b"new" and get_mode(tmp_path / "file") == mode
    assert (tmp_path / "link").is_symlink() and len(list(tmp_path.iterdir())) == 2


@posix_only
def test_replaced_directory_keeps_its_modes(tmp_path):
    (tmp_path / "model").mkdir(0o700)
    (tmp_path / "model/weights").touch(0o600)
    with atomic_write_directory(tmp_path / "model") as directory:
        (directory / "weights").write_text("new")
    assert (get_mode(tmp_path / "model"), get_mode(tmp_path / "model/weights")) == (0o700, 0o600)


def test_live_writer_blocks_its_path_and_a_killed_one_leaves_nothing(tmp_path):
    command = [sys.executable, "-c", WRITER_PROGRAM, tmp_path / "images"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=PROJECT_ROOT, **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="Another process is already writing"):
            write_output(tmp_path / "images", force=True)
        write_output(tmp_path / "first")
        assert len(list(tmp_path.rglob("part"))) == 1
        writer.kill()
    write_output(tmp_path / "second")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]


def test_exactly_one_of_many_racing_writers_succeeds(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(write_output, tmp_path / "out", bytes([n])) for n in range(8)]
    [winner] = [index for index, future in enumerate(futures) if not future.exception()]
    assert all(isinstance(future.exception(), InputError | None) for future in futures)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [bytes([winner])]


def test_file_that_another_program_creates_during_the_work_is_kept(tmp_path):
    with claim_output(tmp_path / "out", force=False) as output:
        output.path.write_text("theirs")
        with pytest.raises(InputError, match="--force"):
            output.write_bytes(b"ours")
    assert output.path.read_text() == "theirs"


def test_unwritable_destination_fails_at_the_claim(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with (
        pytest.raises(InputError, match="cannot be written"),
        claim_output(tmp_path / "file/out", force=False),
    ):
        pass

    def deny_access(*arguments, **keywords):  # modes do not restrict root, which CI may run as
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", deny_access)
        with (
            pytest.raises(InputError, match="Read-only"),
            claim_output(tmp_path / "out", force=False),
        ):
            pass


def test_longest_file_name_can_be_written(tmp_path):
    write_output(tmp_path / ("n" * 255))
    assert [len(path.name) for path in tmp_path.iterdir()] == [255]
