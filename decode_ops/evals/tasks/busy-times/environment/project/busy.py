"""Join meetings into blocks of busy time."""


def merge(meetings):
    blocks = []
    for start, end in sorted(meetings):
        if blocks and start < blocks[-1][1]:
            blocks[-1] = (blocks[-1][0], end)
        else:
            blocks.append((start, end))
    return blocks
