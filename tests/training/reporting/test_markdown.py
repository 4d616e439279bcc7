from training.reporting.markdown import format_markdown_table


def test_cells_keep_their_digits_and_escape_pipes():
    table = format_markdown_table(["p(y|x)", 20], [["a|b", "0.50"]])
    header, _, row = ([cell.strip() for cell in line.split(" | ")] for line in table.splitlines())
    assert header == [r"| p(y\|x)", "20   |"]
    assert row == [r"| a\|b", "0.50 |"]
