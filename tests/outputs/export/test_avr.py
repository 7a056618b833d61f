"""The C on an Arduino Uno's chip, in a simulator. Its int has 16 bits."""

import re
import subprocess

import numpy as np
import pytest

import mnist_net
from support import run, run_json, write
from support.exports import camera_frame, needs, random_model
from support.prepare_reference import prepared

pytestmark = needs("avr-gcc", "avr-g++", "avr-size", "simavr")

UNO_FLASH = 32_256  # bytes, less the bootloader's
UNO_RAM = 2048
# Prints the prepared image, the class, and the RAM that was touched, apart from the frame.
PROGRAM = """
#include <avr/io.h>
#include <avr/sleep.h>
#include "model.h"
extern uint8_t __heap_start;
static uint8_t frame[] = {%s}, pixels[MODEL_PIXELS];
static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
static void show(unsigned n) {
    put('<');
    for (unsigned unit = 1000; unit; unit /= 10) put('0' + n / unit %% 10);
    put('\\n');
}
int main(void) {
    volatile uint8_t *unused = &__heap_start;
    for (volatile uint8_t *p = unused; p < (uint8_t *)SP; p++) *p = 0xA5;
    UCSR0B = 1 << TXEN0;
    model_prepare(frame, %d, %d, pixels);
    for (int i = 0; i < MODEL_PIXELS; i++) show(pixels[i]);
    show(model_labels[model_predict(pixels)][0]);
    while (*unused == 0xA5) unused++;
    show(RAMEND + 1 - RAMSTART - (unused - &__heap_start) - sizeof frame);
    sleep_mode();
}
"""


def export(model, kind="c-int8"):
    return run_json("export", mnist_net.save(model), "--format", kind, "--out", "c")


def build(*words, chip="atmega328p", compiler="avr-gcc"):
    line = [compiler, f"-mmcu={chip}", "-Os", "-Wall", "-Wextra", "-Werror", *words, "-o", "elf"]
    return subprocess.run(line, cwd="c", capture_output=True, text=True)


def simulate(*words, chip="atmega328p", **options):
    built = build(*words, chip=chip, **options)
    assert built.returncode == 0, built.stderr
    line = ["simavr", "-m", chip, "-f", "16000000", "c/elf"]
    return subprocess.check_output(line, stderr=subprocess.STDOUT, text=True, timeout=120)


@pytest.fixture(scope="module")
def uno_model(mnist):
    return mnist_net.train(mnist, "fast", hidden=24)


@pytest.mark.parametrize("compiler", ["avr-gcc", "avr-g++"])
def test_24_hidden_units_and_the_selftest_fit_an_uno(uno_model, compiler):
    export(uno_model)
    assert "PASS: 4 of 4" in simulate("model.c", "selftest.c", compiler=compiler)
    code, data = subprocess.check_output(["avr-size", "c/elf"]).split()[6:8]
    assert int(code) + int(data) <= UNO_FLASH


@pytest.mark.parametrize(("kind", "activation"), [("c", "sigmoid"), ("c-int8", "relu")])
def test_the_other_arithmetic_passes_too(kind, activation):
    export(random_model((12, 12), activation=activation, handwriting=False), kind)
    assert "PASS" in simulate("model.c", "selftest.c")


@pytest.mark.parametrize(
    ("chip", "size", "flags"),
    [("atmega328p", (24, 20), []), ("atmega1284p", (130, 100), ["-flto"])],
)
def test_a_frame_is_read_as_in_python_within_the_stated_ram(uno_model, mnist, chip, size, flags):
    stated = export(uno_model)["ram_bytes"]
    frame = camera_frame(mnist.test.images[0], np.random.default_rng(1), size)
    write("c/main.c", PROGRAM % (",".join(map(str, frame.flat)), *size))
    printed = simulate(*flags, "model.c", "main.c", chip=chip)
    *pixels, label, used = map(int, re.findall(r"<(\d+)", printed))
    assert pixels == prepared(frame, uno_model.preparation).ravel().tolist()
    assert chr(label) == "7"
    assert 0.8 * stated < used <= stated < UNO_RAM


@pytest.mark.parametrize(
    ("hidden", "kind", "chip"),
    [(32, "c-int8", "atmega328p"), (64, "c-int8", "atmega2560"), (24, "c", "atmega2560")],
)
def test_a_model_too_large_says_so(hidden, kind, chip):
    run("export", mnist_net.save(random_model(hidden=hidden)), "--format", kind, "--out", "c")
    errors = [
        line for line in build("-c", "model.c", chip=chip).stderr.splitlines() if ": error" in line
    ]
    assert len(errors) == 1
    assert "too large for this AVR" in errors[0]


def test_leaving_out_model_prepare_makes_room():
    export(random_model(hidden=32))
    assert "PASS" in simulate("-DMODEL_NO_PREPARE", "model.c", "selftest.c")
