"""`decode-lite site`: write the course as static pages, for reading without installing."""

from argparse import Namespace

from decode_course.install import bundled_course
from decode_course.site.folder import write_site
from decode_course.site.pages import site_files
from decode_ops.wording import printable


def main(args: Namespace) -> int:
    out, files = args.out.expanduser(), site_files(bundled_course())
    write_site(out, files)
    print(printable(f"Wrote {len(files)} files. Open {out / 'index.html'} in a browser."))
    return 0
