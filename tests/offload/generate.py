"""Random loop nests in C. Each is a function of its own, and stays within its arrays."""

import random

ARRAYS = ("a", "b", "c")
# Sizes, a pitch, and the distance from a to b, which may overlap.
CALLS = ((7, 5, 9, 4096), (3, 6, 6, 4096), (6, 6, 2, 4096), (0, 4, 8, 4096), (5, 1, 7, 3))


class Nest:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def index(self) -> str:
        x = self.pick(*self.counters)
        y = self.pick(*self.counters, "n", "1")
        return self.pick(x, x, f"{x} + 1", f"{x} - 1", f"2 * {x}", f"{x} + {y}", f"m - {x}",
                         f"{x} / 2", f"{x} % 3", f"({x} < m ? {x} : m)", f"({x} > 0 ? {x} - 1 : 0)")

    def element(self, array: str, is_own: bool) -> str:
        row, column = (self.counters * 2)[:2] if is_own else (self.index(), self.index())
        if array == "c":
            return f"c[(int)({row}) + 16][(int)({column}) + 16]"
        return f"{array}[(int)({row}) * p + (int)({column})]"

    def value(self, target: str) -> str:
        array = self.pick(*ARRAYS)
        load = self.element(array, array == target and self.chance(0.9))
        return self.pick(load, load, f"{load} * 3", f"{load} / 3", self.pick(*self.counters), "t")

    def condition(self, target: str) -> str:
        test = f"{self.index()} {self.pick('<', '>=', '==', '!=')} {self.pick('2', 'n', 'm - 2')}"
        data = f"{self.value(target)} > 0"
        return self.pick(test, test, f"!({test})", f"{test} && {data}", f"{test} || {data}")

    def store(self, target: str) -> str:
        place = self.element(target, self.chance(0.92))
        return f"{place} {self.pick('=', '+=')} {self.value(target)} - {self.value(target)};"

    def statement(self, target: str) -> str:
        kind = self.random.randrange(8)
        if kind == 0:
            return f"if ({self.condition(target)}) {self.store(target)} else {self.store(target)}"
        if kind == 1:
            return f"if ({self.condition(target)}) {self.pick('continue;', self.store(target))}"
        if kind == 2:
            return f"t += {self.value(target)};"
        if kind == 3 and len(self.counters) < 3:
            return self.loop(target)
        return self.store(target)

    def loop(self, target: str) -> str:
        name = "ijk"[len(self.counters)]
        declared = self.pick("", "int ", "int ", "long ", "unsigned ", "short ")
        low = self.pick("0", "0", "1", *self.counters)
        high = self.pick("n", "m", "6", "(n + 1) / 2", *self.counters)
        header = self.pick(
            f"{name} = {low}; {name} < {high}; {name}++",
            f"{name} = {low}; {name} < {high}; ++{name}",
            f"{name} = {low}; {name} <= {high}; {name} += 2",
            f"{name} = {high}; {name} > {low}; {name}--",
        )
        self.counters.append(name)
        if len(self.counters) == 1 and self.chance(0.6):
            body = self.loop(target)
        else:
            start = "t = 1; " if self.chance(0.9) else ""
            count = self.random.randint(1, 3)
            body = "{ " + start + " ".join(self.statement(target) for _ in range(count)) + " }"
        self.counters.pop()
        return f"for ({declared}{header}) {body}"


def function(seed: int) -> list[str]:
    """Its lines. The third is the pragma, and the fourth the nest."""
    nest = Nest(seed)
    clause = nest.pick("", " data(a[-400:900], b[-400:900], c[0:64])")
    result = nest.pick("0", "0", "0", "i", "i", "i * 100 + j", "t")
    return [
        f"static int nest{seed}(int n, int m, int p, unsigned *a, unsigned *b, unsigned c[][64])",
        "{ int i = -1, j = -1, k = -1; unsigned t = 2;",
        f"#pragma streamocl kernel{clause}",
        nest.loop(nest.pick(*ARRAYS)),
        f"return {result}; }}",
    ]


def program(seeds: range, unmarked: set[int]) -> str:
    """Line 5 n + 4 is the nest of the seed at position n."""
    lines = []
    for seed in seeds:
        own = function(seed)
        lines += own[:2] + ["" if seed in unmarked else own[2]] + own[3:]
    lines += ['#include "show.h"', "static unsigned flat[8192], grid[64][64];", "int main(void) {"]
    lines += ["FILL(flat, 8192); FILL((unsigned *)grid, 4096);"]
    for seed in seeds:
        for n, m, pitch, gap in CALLS:
            call = f"nest{seed}({n}, {m}, {pitch}, flat + 1024, flat + 1024 + {gap}, grid)"
            lines.append(f'printf("seed {seed}: %d\\n", {call}); SHOW(flat); SHOW(grid);')
    return "\n".join([*lines, "}\n"])
