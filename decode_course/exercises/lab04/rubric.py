"""Every item of lab 4, by name."""

from decode_course.exercises.lab04 import backpressure, harness, modules, prose

RUBRIC = {
    item.name: item for part in (prose, harness, backpressure, modules) for item in part.ITEMS
}
