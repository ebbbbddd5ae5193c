"""The options that every command takes."""

SHARED_OPTIONS = ("--home", "--env-file", "--url")


def split_shared(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Pick out the options that every command takes, so that they may stand anywhere before `--`."""
    shared: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word in SHARED_OPTIONS and (value := next(words, None)) is not None:
            shared += [word, value]
        else:
            (shared if "=" in word and word.partition("=")[0] in SHARED_OPTIONS else rest).append(word)
    return shared, rest
