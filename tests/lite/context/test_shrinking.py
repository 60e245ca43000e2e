from random import Random

import pytest

from decode_course.exercises.histories import conversation
from decode_lite import Call, Prompt, Reply, Result
from decode_lite.base.messages import estimate_tokens
from decode_lite.context.compaction import STUB, find_cut, stub_old
from decode_lite.context.summary import summary_request
from tests.lite.agent.driving import assert_paired


def random_history(rng):
    turns = [[rng.randint(1, 5) for _ in range(rng.randrange(6))] + [0] for _ in range(3)]
    return [message for turn in turns for message in conversation(rng, turn)]


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_never_parts_a_call_from_its_result_and_keeps_no_more_than_it_must(seed):
    rng = Random(seed)
    for _ in range(100):
        history, keep = random_history(rng), rng.randint(1, 1500)
        cut = find_cut(history, keep)
        assert_paired(history[:cut])
        assert_paired(history[cut:])
        enough = [
            index
            for index, message in enumerate(history)
            if not isinstance(message, Result)
            and sum(map(estimate_tokens, history[index:])) >= keep
        ]
        assert cut == max(enough, default=0)


def test_stubs_spare_short_results_recent_results_and_everything_else():
    calls = [Call("read", {}, name) for name in "abc"]
    results = [Result("a", "x" * 500, ok=False), Result("b", "short"), Result("c", "y" * 500)]
    history = [Prompt("p" * 500), Reply("r" * 500, calls), *results]
    assert stub_old(history, 1) == [*history[:2], Result("a", STUB, ok=False), *results[1:]]
    assert stub_old(history, 9) == history
    assert stub_old(history, 0)[-1] == Result("c", STUB)


def test_the_summariser_sees_arguments_and_both_ends_of_results_within_its_room():
    history = [Prompt("Never touch 장부.py.")]
    for n in range(30):
        history += [Reply(calls=[Call("bash", {"command": f"make {n}"}, "id")])]
        history += [Result("id", f"start-{n} {'가' * 3000} end-{n}")]
    text = summary_request(history, 12_000).history[0].text
    assert len(text.encode()) <= 12_000 and "Never touch 장부.py." in text
    assert all(f'"make {n}"' in text and f"start-{n} " in text for n in range(30))
    assert all(f"end-{n}" in text for n in range(30))
