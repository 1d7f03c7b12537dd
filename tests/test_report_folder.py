"""A report's folder, when it holds other files or writing it is cut short."""

import itertools
import os

from qa_models.evaluation.report_folder import PAGE, fill_folder, predictions_name

OUR_PAGE = b"\n//# sourceURL=spanscope/report_view.js"


class Killed(BaseException):
    pass


def report(mark, models):
    names = "summary.json", "report.html", *map(predictions_name, range(1, models + 1))
    return dict.fromkeys(names, mark) | {PAGE: mark + OUR_PAGE}


def contents(folder):
    """Without the page's list of files."""
    files = {path.name: path.read_bytes() if path.is_file() else b"" for path in folder.iterdir()}
    return {name: content.partition(b"\n<!--")[0] for name, content in files.items()}


def dying_after(count, patch):
    """From then on nothing is moved or removed, as no clean-up runs after `kill -9`."""
    changes = itertools.count()

    def mortal(change):
        def attempt(*arguments, **options):
            if next(changes) >= count:
                raise Killed
            return change(*arguments, **options)

        return attempt

    for name in ("replace", "unlink", "rmdir"):
        patch.setattr(os, name, mortal(getattr(os, name)))


def test_a_kill_at_any_step_mixes_no_runs_leaves_a_sign_and_is_mended(tmp_path, monkeypatch):
    for count in itertools.count():
        (folder := tmp_path / str(count)).mkdir()
        fill_folder(folder, report(b"old", 3), [])
        with monkeypatch.context() as patch:
            dying_after(count, patch)
            try:
                fill_folder(folder, report(b"new", 2), [])
                break
            except Killed:
                pass
        left = contents(folder)
        assert "UNFINISHED-REPORT" in left
        assert not {b"old", b"new"} <= {content[:3] for content in left.values()}
        fill_folder(folder, report(b"next", 1), [])
        assert contents(folder) == report(b"next", 1)
    assert count > 10
    assert contents(folder) == report(b"new", 2)


def test_a_users_files_stay_through_every_report(tmp_path):
    own = dict.fromkeys([*report(b"", 2), "summary.json.partial"], b"mine")
    for name, content in own.items():
        (tmp_path / name).write_bytes(content)
    for mark, models in ((b"old", 2), (b"new", 1)):
        names = fill_folder(tmp_path, ours := report(mark, models), [])
        assert names == {name: f"report-{name}" for name in ours}
        assert contents(tmp_path) == own | {names[name]: ours[name] for name in ours}


def test_a_file_of_a_report_is_the_users_once_changed(tmp_path):
    fill_folder(tmp_path, report(b"old", 1), [])
    (tmp_path / "summary.json").write_bytes(b"with my notes")
    fill_folder(tmp_path, report(b"new", 1), [])
    changed = {"summary.json": b"with my notes", "report-summary.json": b"new"}
    assert contents(tmp_path) == report(b"new", 1) | changed


def test_a_report_that_lists_no_files_is_replaced(tmp_path):
    for name, content in report(b"old", 3).items():
        (tmp_path / name).write_bytes(content)
    fill_folder(tmp_path, report(b"new", 1), [])
    assert contents(tmp_path) == report(b"new", 1)


def test_such_a_report_does_not_own_a_file_that_was_saved_at_another_time(tmp_path):
    for name, content in report(b"old", 1).items():
        (tmp_path / name).write_bytes(content)
    os.utime(tmp_path / "summary.json", (0, 0))
    fill_folder(tmp_path, report(b"new", 1), [])
    kept = {"summary.json": b"old", "report-summary.json": b"new"}
    assert contents(tmp_path) == report(b"new", 1) | kept
