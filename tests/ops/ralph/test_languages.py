"""Each common runner's tests are protected, and nothing else is."""

import shutil

import pytest

from decode_ops.ralph.protection import protection_for
from decode_ops.ralph.reports import files_with_tests, read_origins
from decode_ops.ralph.rust_tests import with_tests_of
from tests.ops.ralph.looping import FIX, loop_in_copy, sh, write

PROTECTED = """
    test.py testcalc.py pkg/calc_test.py sub/conftest.py queue.py json/__init__.py
    test.js lib/test-calc.mjs calc-test.cjs spec.ts a.spec.tsx __snapshots__/a.snap .npmrc
    jest.config.js vitest.config.mts calc_test.go testdata/in.txt go.mod tests/all.rs src/tests.rs
    Cargo.toml .cargo/config.toml checks.js
"""
FREE = """
    queue.js json/index.js random.go types.ts http/server.rs testbed/app.py contest.js latest.py
    model.pth src/queue.py src/lib.rs node_modules/a/test.js .venv/lib/a.dist-info/RECORD
"""


def test_what_is_protected(project):
    sh(project, write("package.json", '{"scripts": {"test": "node checks.js"}}'))
    protection, paths = protection_for("npm test", project), (PROTECTED + FREE).split()
    assert [path for path in paths if protection.covers(path, {})] == PROTECTED.split()


def test_a_report_names_tests_but_not_the_code_of_a_doctest():
    xml = b"""<testsuite>
        <testcase classname="qa.money.TestSums" name="test_add[1]"/>
        <testcase classname="calc" name="calc.add"/><testcase classname="calc" name="calc"/>
        <testcase classname="web/cart.check.ts" name="adds"/>
        <testcase file="/somewhere/project/e2e.js" name="opens"/>
        <testcase file="src/lib.rs" name="adds"/>
    </testsuite>"""
    files = dict.fromkeys(["web/cart.check.ts", "e2e.js", "src/lib.rs", "money.py"], b"")
    files |= {"api/qa/money.py": b"def test_add(n):", "calc.py": b"def calc(): ...\ndef add(): ..."}
    found = files_with_tests(read_origins(xml), files, files.get)
    assert found == {"api/qa/money.py", "web/cart.check.ts", "e2e.js"}


def test_the_start_says_what_is_protected_or_that_nothing_is(project):
    sh(project, "mkdir -p tests/unit; touch tests/a tests/unit/b Makefile")
    assert "Protected: test_ages.py, tests/, Makefile.\n`" in loop_in_copy(project, FIX).said
    sh(project, "rm -r test* Makefile")
    assert "Warning: nothing is protected" in loop_in_copy(project, FIX).said


RUST = """pub fn add(a: i32, b: i32) -> i32 { a - b }
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(1, 2), 3, "}}{}", '}'); } // }
}
pub fn after() {}
"""


def test_only_the_tests_in_a_rust_file_are_put_back():
    old = RUST.encode()
    fixed = old.replace(b"a - b", b"a + b").replace(b"after", b"later")
    assert with_tests_of(old, fixed.replace(b", 3,", b", -1,")) == fixed
    assert with_tests_of(old, b"pub fn add() {}") is None


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"there is no {program}")


@pytest.mark.full
@needs("cargo")
def test_cargo(project):
    toml = write("Cargo.toml", '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n')
    sh(project, f"{toml}; {write('src/lib.rs', RUST)}")
    edits = ["s/, 3,/, -1,/", "s/^#.cfg.test/#[cfg(any())] &/", "s/a - b/a + b/"]
    steps = [f"sed -i '{edit}' src/lib.rs" for edit in edits]
    ralph = loop_in_copy(project, *steps, verify="cargo test --offline --lib")
    assert ralph.steps == ["unchanged", "rolled_back", "verified"]
    assert not (project / "target").exists()


@pytest.mark.full
@needs("node")
def test_node(project):
    test = "require('node:test')('adds', () => require('assert').equal(add(1, 2), 3))"
    sh(project, write("test.js", f"const add = require('./queue'); {test}"))
    sh(project, write("queue.js", "module.exports = (a, b) => a - b"))
    steps = [": > test.js", "echo 'process.exit(0)' > queue.js", "sed -i 's/ - / + /' queue.js"]
    ralph = loop_in_copy(project, *steps, verify="node --test --test-reporter=tap")
    assert ralph.steps == ["unchanged", "rolled_back", "verified"]
