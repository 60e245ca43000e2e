"""Rank teams from (home, away, home goals, away goals) results."""

from collections import Counter

from scoring import difference, points


def standings(results):
    earned, goals = Counter(), Counter()
    for home, away, home_goals, away_goals in results:
        sides = [(home, home_goals, away_goals), (away, away_goals, home_goals)]
        for team, scored, conceded in sides:
            earned[team] += points(scored, conceded)
            goals[team] += difference(scored, conceded)
    return sorted(earned, key=lambda team: (earned[team], -goals[team], team))
