import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save lists of rows as the sheets of a workbook."""

    def save(merged=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save
