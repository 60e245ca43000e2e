import heapq
import math
from operator import itemgetter, truediv

from decode_ops.traces.ranking import MONTH_S, names_file


def eligible(lesson):
    return lesson.status != "rejected" and (lesson.status == "approved" or lesson.severity > 1)


def scored(lessons, prompt, folder, now, log=math.log, divide=truediv, named=any, keep=eligible):
    return [
        (
            3 * named(names_file(prompt, path) for path in each.files)
            + 1.5 * (each.folder == folder)
            + (each.status == "approved")
            + each.severity / 2
            + 0.3 * log(each.evidence_count or 1)
            - divide(now - each.last_seen, MONTH_S) / 2,
            each,
        )
        for each in filter(keep, lessons)
    ]


def best(pairs):
    return sorted(pairs, key=itemgetter(0), reverse=True)[:3]


def right_sorted(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now))


def right_heap(lessons, prompt, folder, now):
    pairs = [list(pair) for pair in scored(lessons, prompt, folder, now)]
    return heapq.nsmallest(3, pairs, key=lambda pair: -pair[0])


def wrong_log10(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now, log=math.log10))


def wrong_whole_months(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now, divide=lambda a, b: a // b))


def wrong_each_file(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now, named=sum))


def wrong_serious_rejected(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now, keep=lambda x: eligible(x) or x.severity > 1))


def wrong_approved_only(lessons, prompt, folder, now):
    return best(scored(lessons, prompt, folder, now, keep=lambda x: x.status == "approved"))


def wrong_lowest_first(lessons, prompt, folder, now):
    return sorted(scored(lessons, prompt, folder, now), key=itemgetter(0))[:3]


def wrong_no_scores(lessons, prompt, folder, now):
    return [lesson for _, lesson in right_sorted(lessons, prompt, folder, now)]


def wrong_sorts_whole_pairs(lessons, prompt, folder, now):
    return sorted(scored(lessons, prompt, folder, now), reverse=True)[:3]


def wrong_folders_above(lessons, prompt, folder, now):
    pairs = scored(lessons, prompt, folder, now)
    return best(
        (n + 1.5 * (x.folder != folder and folder.startswith(x.folder)), x) for n, x in pairs
    )


def wrong_newest_wins_a_tie(lessons, prompt, folder, now):
    return best(scored(sorted(lessons, key=lambda x: -x.last_seen), prompt, folder, now))


EXPECT = {
    "wrong_folders_above": "A folder above",
    "wrong_newest_wins_a_tie": "keep their order",
    "wrong_sorts_whole_pairs": "Lessons have no order",
    "wrong_log10": "math.log(count)",
    "wrong_whole_months": "Half a month",
    "wrong_each_file": "earned once",
    "wrong_serious_rejected": "never appears",
    "wrong_approved_only": "or proposed with severity 2",
    "wrong_lowest_first": "highest score comes first",
    "wrong_no_scores": "(score, lesson) pairs",
}
