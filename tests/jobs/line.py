"""The files of a new line, made from the simulated stand's."""

HEADER_LINES, STEADY, ALL = 6, 1500, 2750  # rows: 12 lots as before, and then 10 that have moved
SHIFT = 0.2e-12  # of C_par, in farads: about 2 σ


def good_parts(shared, folder):
    lines = (shared / "stand" / "stand.csv").read_bytes().splitlines(keepends=True)
    (path := folder / "good.csv").write_bytes(b"".join(line for line in lines if b";FAIL" not in line))
    return path


def later_lots(shared, folder, rows):
    """Write so many of next month's rows, for which nobody knows the result yet."""
    lines = (shared / "stand" / "next-month.csv").read_bytes().splitlines()
    table = [line.split(b";")[:-1] for line in lines[4 : HEADER_LINES + rows]]
    for cells in table[2 + STEADY :]:
        cells[3] = (b"%.6e" % (float(cells[3].replace(b",", b".")) + SHIFT)).replace(b".", b",")
    (path := folder / "line.csv").write_bytes(b"\r\n".join([*lines[:4], *map(b";".join, table), b""]))
    return path
