"""Made-up corpora. `python tests/made_up.py` writes the manual's into data/made-up."""

import random
from pathlib import Path

SOUNDS = {"cat": "meow", "dog": "woof", "cow": "moo", "owl": "hoot"}
_BETWEEN = ["went ran came hurried", "to past behind toward", "a the our that", "old new big small"]
_BETWEEN += ["red white green brown", "barn house gate shed", "saying calling crying singing"]
ALIKE = [
    ("cat dog cow owl fox pig hen goat", "sleeps eats drinks yawns blinks sniffs plays hides"),
    ("car bus van truck tram taxi jeep train", "brakes skids rusts stalls honks parks reverses rattles"),
]


def far(seed, lines):
    """The last word follows from the animal, eight places back. What lies between is drawn at random."""
    draw = random.Random(seed)
    animals = draw.choices(list(SOUNDS), k=lines)
    return [" ".join(["the", one, *(draw.choice(slot.split()) for slot in _BETWEEN), SOUNDS[one]]) for one in animals]


def alike():
    """Each noun goes with every verb of its group but one: the verb at its own place."""
    return [
        f"the {noun} {verb}"
        for nouns, verbs in ALIKE
        for noun, spared in zip(nouns.split(), verbs.split(), strict=True)
        for verb in verbs.split()
        if verb != spared
    ]


SENSES = {
    "river": "fishers rowed swam waded ducks reeds muddy grassy steep water boat stream",
    "money": "clerks paid lent borrowed coins loans wealthy private central cash cheque vault",
}


def senses(seed, lines):
    """Each line is about one of two things, and has `the bank` somewhere. Only words further off tell which."""
    draw = random.Random(seed)
    for sense in draw.choices(list(SENSES), k=lines):
        before, after = (draw.choices(SENSES[sense].split(), k=draw.randint(2, 5)) for _ in range(2))
        yield sense, " ".join([*before, draw.choice(["at", "by"]), "the bank", draw.choice(["and", "with"]), *after])


if __name__ == "__main__":
    files = {
        "far.txt": far(0, 1000),
        "alike.txt": alike(),
        "senses.csv": ["topic,text", *map(",".join, senses(0, 400))],
    }
    for name, lines in files.items():
        (Path(__file__).parent.parent / "data/made-up" / name).write_text("".join(f"{line}\n" for line in lines))
