import re

CITATION = r"([\w./-]+\.[A-Za-z]+):(\d+)"


def found(report, files, pattern=CITATION, lines=str.splitlines, first=1):
    return [
        f"{path}:{line}"
        for path, line in re.findall(pattern, report)
        if path not in files or not first <= int(line) <= len(lines(files[path]))
    ]


def right_pattern(report, files):
    return list(dict.fromkeys(found(report, files)))


def right_every_real_line(report, files):
    real = {f"{p}:{n}" for p, text in files.items() for n, _ in enumerate(text.splitlines(), 1)}
    cited = [match[0] for match in re.finditer(CITATION, report)]
    return tuple(sorted(set(cited) - real, key=cited.index))


def wrong_repeats(report, files):
    return found(report, files)


def wrong_split(report, files):
    return found(report, files, lines=lambda text: text.split("\n"))


def wrong_line_zero(report, files):
    return found(report, files, first=0)


def wrong_python_only(report, files):
    return found(report, files, pattern=r"(\w+\.py):(\d+)")


def wrong_small_letters_only(report, files):
    return list(dict.fromkeys(found(report, files, pattern=r"([\w./-]+\.[a-z]+):(\d+)")))


def wrong_digits_end_a_path(report, files):
    return found(report, files, pattern=r"([\w./-]+\.\w+):(\d+)")


def wrong_strips_the_file(report, files):
    return right_pattern(report, {path: text.strip() for path, text in files.items()})


EXPECT = {
    "wrong_repeats": "Each once",
    "wrong_split": "splitlines",
    "wrong_line_zero": "no line 0",
    "wrong_python_only": "A path can hold",
    "wrong_small_letters_only": "Capitals",
    "wrong_digits_end_a_path": "no path",
    "wrong_strips_the_file": "Blank lines count",
}
