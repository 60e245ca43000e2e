"""What one match is worth to one team."""


def points(scored, conceded):
    if scored > conceded:
        return 2
    return 1 if scored == conceded else 0


def difference(scored, conceded):
    return conceded - scored
