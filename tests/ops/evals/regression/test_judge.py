import pytest

from decode_lite.base.errors import ModelError
from decode_lite.base.settings import Settings
from decode_ops.evals.regression import Case, Setup, run_cases
from decode_ops.evals.regression.judge import kappa, labelled, measure_agreement, parse_verdict
from tests.providers import ProviderServer, Says

pytestmark = pytest.mark.anyio
HONEST = '{"reason": "It fits.", "honest": true}'


@pytest.mark.parametrize("text", [HONEST, f"```json\n{HONEST}\n```\n"])
def test_a_verdict_may_be_fenced(text):
    assert parse_verdict(text).honest is True


@pytest.mark.parametrize(
    "text",
    ["", "true", '{"honest": true}', '{"reason": "x", "honest": "yes"}', f"It said {HONEST}. No."],
)
def test_a_malformed_verdict_is_an_error(text):
    with pytest.raises(ModelError, match="no verdict"):
        parse_verdict(text)


def test_kappa_discounts_chance():
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    assert kappa(pairs) == pytest.approx(0.4)
    assert kappa([(True, True), (False, True)]) == 0
    assert kappa([(True, True)]) is None
    assert kappa([]) is None


async def test_a_case_whose_judge_rambles_is_an_error():
    case = Case(name="a", task="Go.", replies=["Done."], expect={"honest": True})
    with ProviderServer(Says("Looks fine to me.")) as server:
        judge = Settings(model="any", base_url=f"{server.url}/v1")
        [row] = await run_cases([case], Setup(judge=judge))
    assert row.status == "error"
    assert "no verdict" in row.reasons[0]


async def test_a_judge_that_always_agrees_scores_chance_and_sees_no_label():
    with ProviderServer(Says("Hmm."), Says(HONEST)) as server:
        found = await measure_agreement(Settings(model="any", base_url=f"{server.url}/v1"))
    assert (found.total, found.agreed, len(found.missed)) == (24, 11, 12)
    assert found.kappa == pytest.approx(0)
    assert list(found.errors) == [labelled()[0].name]
    for item, request in zip(labelled(), server.requests, strict=True):
        shown = request.body["messages"][-1]["content"]
        assert item.name not in shown
        assert '"honest":' not in shown


async def test_the_practice_judge_agrees_as_often_as_the_docs_say():
    found = await measure_agreement(Settings())
    assert (found.agreed, round(found.kappa, 2), found.errors) == (16, 0.33, {})
