"""`decode-lite release`: write the students' bundle, or a lab's autograder for Gradescope."""

from argparse import Namespace

from decode_course.grading.gradescope import autograder_zip
from decode_course.grading.rubric import load_rubric
from decode_course.install import bundled_course
from decode_course.release import refuse_to_overwrite, student_files, write_folder
from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic
from decode_ops.wording import printable


def main(args: Namespace) -> int:
    out = args.out.expanduser()
    if args.rubric and not args.gradescope:
        raise UsageError("A rubric is private, so students get none. It goes with --gradescope.")
    refuse_to_overwrite(out)
    files = student_files(bundled_course(), args.through)
    if args.gradescope:
        write_atomic(out, autograder_zip(files, load_rubric(args.gradescope, args.rubric)))
        print(printable(f"Wrote {out}. Upload it to Gradescope, and keep it from students."))
    else:
        write_folder(out, files)
        print(printable(f"Wrote {len(files)} files to {out}. Students run ./course in it."))
    return 0
