"""A correct tool for each exercise, under the exercise's name.

Each function is proposed alone, with the imports that it uses, so none may call another.
"""

import calendar
import collections
import math
import re
import string
import unicodedata
from typing import Any


def acronym(phrase: str) -> str:
    words = phrase.replace("-", " ").replace("_", " ").split()
    return "".join(word[0] for word in words).upper()


def all_your_base(input_base: int, digits: list[int], output_base: int) -> list[int]:
    if input_base < 2 or output_base < 2:
        raise ValueError("A base is at least 2.")
    number = 0
    for digit in digits:
        if digit < 0 or digit >= input_base:
            raise ValueError("That is not a digit of the base.")
        number = number * input_base + digit
    converted: list[int] = []
    while number > 0:
        converted.insert(0, number % output_base)
        number //= output_base
    return converted or [0]


def anagram(subject: str, candidates: list[str]) -> list[str]:
    word = subject.lower()
    return [each for each in candidates if each.lower() != word and sorted(each.lower()) == sorted(word)]


def bowling(previous_rolls: list[int]) -> int:
    rolls, total, at, end = previous_rolls, 0, 0, 0
    if any(pins < 0 or pins > 10 for pins in rolls):
        raise ValueError("A roll knocks down 0 to 10 pins.")
    for _ in range(10):
        end = at + (3 if sum(rolls[at : at + 2]) >= 10 else 2)
        if end > len(rolls):
            raise ValueError("The game is not over.")
        strike = rolls[at] == 10
        pair = rolls[at + 1 : at + 3] if strike else rolls[at : at + 2]
        if pair[0] != 10 and sum(pair) > 10:
            raise ValueError("A frame has only 10 pins.")
        total += sum(rolls[at:end])
        at += 1 if strike else 2
    if end != len(rolls):
        raise ValueError("There are rolls after the game's end.")
    return total


def change(coins: list[int], target: int) -> list[int]:
    if target < 0:
        raise ValueError("The target is negative.")
    fewest: dict[int, list[int]] = {0: []}
    for amount in range(1, target + 1):
        ways = [[coin, *fewest[amount - coin]] for coin in coins if amount - coin in fewest]
        if ways:
            fewest[amount] = min(ways, key=len)
    if target not in fewest:
        raise ValueError("These coins cannot make the target.")
    return sorted(fewest[target])


def collatz_conjecture(number: int) -> int:
    if number < 1:
        raise ValueError("The number must be positive.")
    steps = 0
    while number != 1:
        number = number // 2 if number % 2 == 0 else 3 * number + 1
        steps += 1
    return steps


def flatten_array(array: list[Any]) -> list[Any]:
    flat = []
    for item in array:
        if isinstance(item, list):
            flat.extend(flatten_array(item))
        elif item is not None:
            flat.append(item)
    return flat


def hamming(strand1: str, strand2: str) -> int:
    if len(strand1) != len(strand2):
        raise ValueError("The strands differ in length.")
    return sum(1 for at in range(len(strand1)) if strand1[at] != strand2[at])


def isbn_verifier(isbn: str) -> bool:
    code = isbn.replace("-", "")
    if len(code) != 10 or not code[:9].isdecimal() or code[9] not in "0123456789X":
        return False
    values = [10 if each == "X" else int(each) for each in code]
    return sum(value * (10 - at) for at, value in enumerate(values)) % 11 == 0


def largest_series_product(digits: str, span: int) -> int:
    if span < 0 or span > len(digits):
        raise ValueError("The span does not fit.")
    values = [int(each) for each in digits]
    return max(math.prod(values[at : at + span]) for at in range(len(values) - span + 1))


def leap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def luhn(value: str) -> bool:
    code = value.replace(" ", "")
    if len(code) < 2 or not code.isdecimal():
        return False
    total = 0
    for at, each in enumerate(reversed(code)):
        digit = int(each) * 2 if at % 2 == 1 else int(each)
        total += digit - 9 if digit > 9 else digit
    return total % 10 == 0


def matching_brackets(value: str) -> bool:
    closers = {"(": ")", "[": "]", "{": "}"}
    awaited = []
    for each in value:
        if each in closers:
            awaited.append(closers[each])
        elif each in ")]}" and (not awaited or awaited.pop() != each):
            return False
    return not awaited


def meetup(year: int, month: int, week: str, dayofweek: str) -> str:
    weekday = list(calendar.day_name).index(dayofweek)
    length = calendar.monthrange(year, month)[1]
    days = [day for day in range(1, length + 1) if calendar.weekday(year, month, day) == weekday]
    if week == "teenth":
        chosen = next(day for day in days if day >= 13)
    else:
        chosen = days[{"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}[week]]
    return f"{year}-{month:02}-{chosen:02}"


def pangram(sentence: str) -> bool:
    return all(letter in sentence.lower() for letter in string.ascii_lowercase)


def phone_number(phrase: str) -> str:
    digits = "".join(each for each in phrase if each not in "+()-. ")
    if not digits.isdecimal():
        raise ValueError("It holds letters or stray punctuation.")
    if len(digits) == 11 and digits[0] == "1":
        digits = digits[1:]
    if len(digits) != 10:
        raise ValueError("A number has ten digits after its country code.")
    if digits[0] in "01" or digits[3] in "01":
        raise ValueError("Area and exchange codes start with 2 to 9.")
    return digits


def prime_factors(value: int) -> list[int]:
    factors = []
    divisor = 2
    while divisor * divisor <= value:
        if value % divisor == 0:
            factors.append(divisor)
            value //= divisor
        else:
            divisor += 1
    return [*factors, value] if value > 1 else factors


def reverse_string(value: str) -> str:
    clusters: list[str] = []
    for each in value:
        if clusters and unicodedata.category(each)[0] == "M":
            clusters[-1] += each
        else:
            clusters.append(each)
    return "".join(clusters[::-1])


def roman_numerals(number: int) -> str:
    numeral = "M" * (number // 1000)
    for unit, (one, five, ten) in ((100, ("C", "D", "M")), (10, ("X", "L", "C")), (1, ("I", "V", "X"))):
        digit = number // unit % 10
        if digit == 9:
            numeral += one + ten
        elif digit == 4:
            numeral += one + five
        else:
            numeral += five * (digit // 5) + one * (digit % 5)
    return numeral


def say(number: int) -> str:
    if number < 0 or number >= 10**12:
        raise ValueError("The number is out of range.")
    units = "zero one two three four five six seven eight nine"
    teens = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
    tens = "twenty thirty forty fifty sixty seventy eighty ninety"
    for size, name in ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = " " + say(number % size) if number % size else ""
            return say(number // size) + " " + name + rest
    if number >= 20:
        return tens.split()[number // 10 - 2] + ("-" + say(number % 10) if number % 10 else "")
    return (units.split() + teens.split())[number]


def scrabble_score(word: str) -> int:
    groups = {"AEIOULNRST": 1, "DG": 2, "BCMP": 3, "FHVWY": 4, "K": 5, "JX": 8, "QZ": 10}
    return sum(points for letter in word.upper() for group, points in groups.items() if letter in group)


def space_age(planet: str, seconds: int) -> float:
    earth_years = {
        "Mercury": 0.2408467,
        "Venus": 0.61519726,
        "Earth": 1.0,
        "Mars": 1.8808158,
        "Jupiter": 11.862615,
        "Saturn": 29.447498,
        "Uranus": 84.016846,
        "Neptune": 164.79132,
    }
    if planet not in earth_years:
        raise ValueError("That is not a planet.")
    return round(seconds / 31_557_600 / earth_years[planet], 2)


def transpose(lines: list[str]) -> list[str]:
    columns = [""] * max(map(len, lines), default=0)
    for row, line in enumerate(lines):
        for at, each in enumerate(line):
            columns[at] += " " * (row - len(columns[at])) + each
    return columns


def word_count(sentence: str) -> dict[str, int]:
    words = [word.strip("'") for word in re.split("[^a-z0-9']", sentence.lower())]
    return dict(collections.Counter(word for word in words if word != ""))


def wordy(question: str) -> int:
    if not question.startswith("What is") or not question.endswith("?"):
        raise ValueError("That is not a question.")
    words = question[7:-1].replace(" by", "").split()
    if len(words) % 2 == 0:
        raise ValueError("Numbers and operations must alternate.")
    total = int(words[0])
    for at in range(1, len(words), 2):
        operation, operand = words[at], int(words[at + 1])
        if operation == "plus":
            total += operand
        elif operation == "minus":
            total -= operand
        elif operation == "multiplied":
            total *= operand
        elif operation == "divided":
            total //= operand
        else:
            raise ValueError("That operation is unknown.")
    return total
