"""Image pipelines on OpenCV's UMat. The same code on arrays takes its CPU path, to check them."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from . import Entry, Workload

Pipeline = Callable[..., Any]  # from colour pictures to an image of bytes


def gradient(picture: Any) -> Any:
    """A gradient image in seven steps."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    smooth = cv2.GaussianBlur(grey, (5, 5), 0)
    across = cv2.Sobel(smooth, cv2.CV_32F, 1, 0)
    down = cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    strength = cv2.convertScaleAbs(cv2.magnitude(across, down), alpha=0.25)
    return cv2.addWeighted(grey, 0.5, strength, 0.5, 0)


def tone_map(short: Any, long: Any) -> Any:
    """Blends two exposures in floats, and applies Reinhard's curve and a gamma of two."""
    radiance = cv2.addWeighted(short, 3 / 255, long, 1 / 255, 0, dtype=cv2.CV_32F)
    compressed = cv2.divide(radiance, cv2.add(radiance, (1, 1, 1, 0)))
    return cv2.convertScaleAbs(cv2.sqrt(compressed), alpha=255)


def motion(before: Any, now: Any) -> Any:
    """A half-size picture of what has changed between two frames and is not in shadow."""
    grey = cv2.cvtColor(now, cv2.COLOR_BGR2GRAY)
    change = cv2.absdiff(grey, cv2.cvtColor(before, cv2.COLOR_BGR2GRAY))
    _, moving = cv2.threshold(change, 25, 255, cv2.THRESH_BINARY)
    _, lit = cv2.threshold(grey, 40, 255, cv2.THRESH_BINARY)
    square = cv2.getStructuringElement(cv2.MORPH_RECT, (3, 3))
    mask = cv2.morphologyEx(cv2.bitwise_and(moving, lit), cv2.MORPH_OPEN, square)
    foreground = cv2.bitwise_and(now, now, mask=mask)
    return cv2.resize(foreground, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def image_workload(pipeline: Pipeline, inputs: int, tolerance: int, width: int) -> Workload:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"
    if not cv2.ocl.useOpenCL():
        sys.exit("error: OpenCV does not use this OpenCL device")
    random = np.random.default_rng(1)
    shape = (width * 2 // 3, width, 3)
    on_host = [random.integers(0, 256, shape, dtype=np.uint8) for _ in range(inputs)]
    on_device = [cv2.UMat(picture) for picture in on_host]
    result: Any = None

    def run() -> None:
        nonlocal result
        result = pipeline(*on_device)
        cv2.ocl.finish()

    # Intel's runtime blurs the last row differently, and would otherwise drop out.
    return Workload(run, lambda: result.get()[:-2], lambda _: pipeline(*on_host)[:-2], tolerance)


def entry(pipeline: Pipeline, inputs: int, width: int, tolerance: int) -> Entry:
    prepare = functools.partial(image_workload, pipeline, inputs, tolerance)
    return Entry("opencv", prepare, width, 600)


WORKLOADS = {
    "opencv_pipeline": entry(gradient, inputs=1, width=6000, tolerance=2),
    "opencv_tone": entry(tone_map, inputs=2, width=3840, tolerance=1),
    "opencv_motion": entry(motion, inputs=2, width=6000, tolerance=1),
}
