"""Operations are never unregistered, so each of these runs in a process of its own."""

import textwrap

import pytest

SMOOTH = '''
from typing import Literal
from scipy.ndimage import uniform_filter1d

@td.operation(title="Moving mean")
def smooth(x, width: int = 3, mode: Literal["nearest", "wrap"] = "nearest", gain=1):
    """The mean of neighbours.

    width: How many.
    """
    return gain * uniform_filter1d(np.asarray(x), width, mode=mode)

x = td.tensor([0.0, 3, 6, 0], [td.Axis("time", step=0.5, unit="s")], "V")
'''


@pytest.fixture
def run(program, tmp_path):
    def run(script, opening=SMOOTH):
        (tmp_path / "s.py").write_text(
            "import pytest\n" + opening + textwrap.dedent(script) + "\nprint('ended')"
        )
        result = program("run", "s.py")
        assert (result.returncode, result.stdout, result.stderr) == (0, "ended\n", "")

    return run


def test_it_works_on_tensors_and_steps(run):
    run("""
        assert np.asarray(smooth(x)).tolist() == [1, 3, 3, 2]
        assert (smooth(x).axes, smooth(x).unit) == (x.axes, "")
        assert "smooth" in td.operations() and "width: How many." in td.smooth.__doc__
        step = smooth(ws.add(x), gain=2.5)
        total = td.sum(step, axis="time")
        step.set(mode="wrap", gain=1)
        assert (float(total.value), step.shape) == (9, (4,))
        for wrong, message in [({"width": 1.5}, "width"), ({"mode": "far"}, "nearest")]:
            with pytest.raises(td.InputError, match=message):
                step.set(**wrong)

        @td.operation(outputs=["low", "table"])
        def parts(a, b, axis=None):
            return td.min(a - b, axis=axis), np.outer(a, b)
        both = parts(ws.add(x), step)
        ws.plot(both.table, kind="image")
        assert (float(both.low.value), both.low.unit, both.table.shape) == (-2, "V", (4, 4))
    """)


def test_it_may_keep_an_input_that_was_borrowed(run):
    run("""
        @td.operation
        def same(x):
            return x
        array = np.ones(3)
        kept = same(array)
        array[:] = 2
        assert np.asarray(kept).tolist() == [1, 1, 1]
    """)


def test_its_errors(run):
    run("""
        @td.operation
        def broken(x):
            return {}["key"]
        with pytest.raises(KeyError):
            broken(x)
        with pytest.raises(td.Error, match=r"broken: KeyError: 'key' \\(line \\d+\\)"):
            broken(ws.add(x)).value
        def fft(x): pass
        def open(x): pass
        def named(x, name=1): pass
        def many(*x): pass
        for function, message in [(fft, "already"), (open, "cannot be"), (named, "name=1"), (many, "take")]:
            with pytest.raises(td.InputError, match=message):
                td.operation(function)
    """)


def test_it_is_saved_scripted_and_defined_anew(run):
    run("""
        smooth(ws.add(x), width=2, name="smoothed")
        ws.save("w.tdesk")
        open("replay.py", "w").write(ws.script())
    """)
    run(
        """
        import runpy
        loaded = td.Workspace.load("w.tdesk")
        assert loaded["smoothed"].state == "failed"
        replayed = runpy.run_path("replay.py")["smoothed"]
        assert np.asarray(replayed).tolist() == np.asarray(loaded["smoothed"]).tolist() == [0, 1.5, 4.5, 3]

        @td.operation
        def smooth(x, width=1):
            return width * x
        assert np.asarray(loaded["smoothed"]).tolist() == np.asarray(td.smooth([0, 6, 12, 0])).tolist()
        """,
        opening="",
    )


def test_quitting_while_it_runs(run):
    run("""
        import threading
        begun = threading.Event()
        @td.operation
        def endless(x):
            begun.set()
            while True:
                td.fft(x)
        endless(ws.add(x))
        begun.wait()
    """)


def test_a_script_has_the_constants_that_the_step_had(run):
    run("""
        import runpy
        from numpy import hypot
        level, BANDS, LIMIT, TAPS = 2.0, (1, 2), float("inf"), np.array([1, 3], "f4")
        @td.operation
        def scaled(x):
            return hypot(0, min(level * BANDS[1] * TAPS.sum(), LIMIT)) * x
        level = 10.0
        step = td.sum(scaled(ws.add(x)), name="level")
        open("replay.py", "w").write(ws.script())
        assert float(step.value) == float(runpy.run_path("replay.py")["level"].value) == 16 * 9
    """)


def test_it_keeps_a_name_that_a_later_release_has_taken(run):
    run(
        """
        theirs = td.Workspace()
        td.smooth(theirs.add([0, 3, 6, 0]), name="mean", width=3)
        theirs.save("built_in.tdesk")
        """,
        opening="",
    )
    run("""
        smooth(ws.add(x), gain=2, name="mean")
        ws.save("own.tdesk")
        assert np.asarray(td.Workspace.load("built_in.tdesk")["mean"]) == pytest.approx([1, 3, 3, 2])
        assert np.asarray(td.Workspace.load("own.tdesk")["mean"]).tolist() == [2, 6, 6, 4]
    """)
    run('assert td.Workspace.load("own.tdesk")["mean"].state == "failed"', opening="")
