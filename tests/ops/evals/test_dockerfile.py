import pytest

from decode_ops.evals.dockerfile import Run, read_recipe
from decode_ops.evals.needs import without_installs
from decode_ops.evals.task import Unsupported, load_task
from tests.ops.evals.making import make_task

CONTEXT = {f"environment/{name}": name for name in ("a.py", "b c.py", "src/m.py", "src/x/n.txt")}


def recipe_of(folder, lines, more=None):
    files = CONTEXT | {"environment/Dockerfile": f"FROM ubuntu:24.04\n{lines}"} | (more or {})
    return read_recipe(load_task(make_task(folder, files)))


def copied(recipe):
    steps = [step for step in recipe.steps if not isinstance(step, Run)]
    return {path for step in steps for path, file in step.items() if file.data is not None}


@pytest.mark.parametrize(
    ("lines", "paths"),
    [
        ("COPY a.py /opt/renamed.py", {"/opt/renamed.py"}),
        ("WORKDIR /w\nWORKDIR sub\ncopy ./a.py .", {"/w/sub/a.py"}),
        ("COPY src /code", {"/code/m.py", "/code/x/n.txt"}),
        ("COPY --chown=1:1 *.py \\\n# why\n  /app/", {"/app/a.py", "/app/b c.py"}),
        ('COPY ["b c.py", "src/x/", "/d/"]', {"/d/b c.py", "/d/n.txt"}),
        ("ARG TO=/e\r\nADD a.py ${TO}/\r\n", {"/e/a.py"}),
        ("ARG TO=/e\nARG TO\nCOPY a.py $TO/", {"/e/a.py"}),
        ("RUN <<-END\n\tls\n\tEND\nCOPY a.py /g/", {"/g/a.py"}),
        ("COPY ../../a.py /../../f/", {"/f/a.py"}),
    ],
)
def test_copy_puts_files_where_docker_does(tmp_path, lines, paths):
    assert copied(recipe_of(tmp_path, lines)) == paths


def test_dockerignore_keeps_files_from_the_agent(tmp_path):
    rules = {"environment/.dockerignore": "# all\n*\n!src\n**/*.txt\n"}
    assert copied(recipe_of(tmp_path, "COPY . /app", rules)) == {"/app/src/m.py"}


def test_variables_come_from_the_task_and_never_from_us(tmp_path, monkeypatch):
    monkeypatch.setenv("OURS", "private")
    toml = {"task.toml": '[environment.env]\nD = "${OURS:-plain}"'}
    recipe = recipe_of(tmp_path, 'ENV A=1 B="x y"\nENV C $A and$OURS', toml)
    assert recipe.env == {"A": "1", "B": "x y", "C": "1 and", "D": "plain"}


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("pip install -q 'pytest>=8' PyYAML==6.0 2>/dev/null", "true 2>/dev/null"),
        ("apt-get update && X=1 apt-get install -y \\\n bash python3; ls", "true && true ; ls"),
        ("curl -LsSf https://astral.sh/uv/install.sh | sh\n. $HOME/.local/bin/env", "true true"),
        ("uvx \\\n -p 3.13 \\\n -w pytest==8 \\\n pytest --ctrf /logs/c.json t.py", "pytest t.py"),
        (
            "uv venv v\nsource v/bin/activate\nuv add pytest\nuv run pytest t",
            "true true true pytest t",
        ),
        ("echo 'use pip install x' # uvx", "echo 'use pip install x' # uvx"),
        ("curl http://localhost:8000/", "curl http://localhost:8000/"),
    ],
)
def test_installs_of_what_is_here_are_skipped(script, left):
    assert without_installs(script, "test.sh", {}).split() == left.split()


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("python3 -m pip install pytest absent-one==1", "needs absent-one "),
        ("if true; then sudo apt install -y absent-two; fi", "needs absent-two "),
        ("uvx --with absent-three pytest t.py", "needs absent-three "),
        ("pip install -r /app/requirements.txt", "needs absent-four "),
        ("cd x && git clone https://example.invalid/x", "the network"),
        ("npm install", "the network"),
    ],
)
def test_any_other_install_is_named(tmp_path, script, named):
    task = load_task(make_task(tmp_path, {"tests/requirements.txt": "pytest\n# no\nabsent-four>2"}))
    with pytest.raises(Unsupported, match=named):
        without_installs(script, "test.sh", task.files)
