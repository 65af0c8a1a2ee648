import io
import struct
import zipfile
import zlib

import pytest

from knowledge.parsing import Context, parse_or_unpack


@pytest.fixture
def unpacked_names(tmp_path):
    """Unpacks an archive whose members have these bytes as their names, with no flag for UTF-8."""

    def unpacked_names(names, extra=b""):
        stand_ins = [chr(ord("q") + index) * len(name) for index, name in enumerate(names)]
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as package:
            for stand_in in stand_ins:
                entry = zipfile.ZipInfo(stand_in)
                entry.extra = extra
                package.writestr(entry, "Room 4")
        data = output.getvalue()
        for stand_in, name in zip(stand_ins, names, strict=True):
            data = data.replace(stand_in.encode(), name)
        (tmp_path / "upload").write_bytes(data)
        return [name for name, _ in parse_or_unpack(tmp_path / "upload", "a.zip", tmp_path, Context()).members]

    return unpacked_names


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp866", ["Договоры/Аренда склада.txt", "Я.txt", "plain.txt"]),
        ("cp437", ["Büro.txt"]),
        ("cp850", ["Relatórios/Orçamento de manutenção.txt", "Férias.txt"]),
        ("cp852", ["Umowy/Załącznik do umowy o pracę.txt", "Święta.txt"]),
        ("cp852", ["Pracovní řád.txt", "Směrnice.txt"]),
        ("cp857", ["Çalışma yönetmeliği.txt"]),
        ("cp932", ["就業規則/予定表.txt", "ソフト.txt"]),  # 予, 表 and ソ end in the byte of a backslash.
        ("cp936", ["员工手册.txt", "年度报告.txt"]),
        ("cp949", ["휴가 규정.txt", "출장비.txt"]),
        ("utf-8", ["Büro.txt", "Отпуск.txt"]),
    ],
)
def test_names_in_an_archive_that_states_no_encoding(unpacked_names, encoding, names):
    assert unpacked_names([name.encode(encoding) for name in names]) == names


def test_backslashes_separate_folders(unpacked_names):
    assert unpacked_names([b"rules\\", b"rules\\leave.txt"]) == ["rules/leave.txt"]


@pytest.mark.parametrize(("made_for", "expected"), [(b"_od_.txt", "Łódź.txt"), (b"earlier.txt", "_od_.txt")])
def test_the_unicode_path_field_counts_unless_the_file_was_renamed_since(unpacked_names, made_for, expected):
    content = struct.pack("<BI", 1, zlib.crc32(made_for)) + "Łódź.txt".encode()
    assert unpacked_names([b"_od_.txt"], struct.pack("<HH", 0x7075, len(content)) + content) == [expected]
