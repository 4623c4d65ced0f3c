"""Whole jobs at the shell, whose results other programs read."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import boto3
import duckdb
import fastavro
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest
from conftest import orders, save
from moto.server import ThreadedMotoServer
from tools import COMMAND, ROOT, by_fastavro, by_java, rangeio

PARTITIONS = pyarrow.dataset.partitioning(
    pyarrow.schema([("day", pyarrow.date32()), ("region", pyarrow.string())]), flavor="hive"
)


def by_id(rows):
    return sorted(({**row, "token": str(row["token"])} for row in rows), key=lambda row: row["id"])


def test_a_look_at_an_unknown_file():
    save("unknown.avro", orders(range(2000), True), codec="deflate")
    with open("unknown.avro", "rb") as file:
        blocks = len(list(fastavro.block_reader(file)))
    info = json.loads(rangeio("info unknown.avro --json").stdout)
    assert (info["records"], info["blocks"], info["codecs"]) == (2000, blocks, {"deflate": 1})
    assert "  address  record shop.Address or null\n    city   string\n" in rangeio("info unknown.avro").stdout
    table = rangeio("cat unknown.avro --limit 10 --format table", COLUMNS="100").stdout.splitlines()
    assert len(table) == 10 + 5 and max(map(len, table)) <= 100


def test_some_columns_as_csv():
    rows = save("unknown.avro", orders(range(2000), True))
    expected = [(row["id"], row["address"] and row["address"]["city"]) for row in rows]
    told = rangeio("cat unknown.avro --columns id,address.city -o some.csv").stderr
    read = duckdb.sql("""select id, "address.city" from read_csv('some.csv', allow_quoted_nulls=false)""").fetchall()
    assert read == [(number, "'=1+1" if city == "=1+1" else city) for number, city in expected]
    assert f"{sum(city == '=1+1' for _, city in expected)} cells" in told
    rangeio("cat unknown.avro -o all.csv --exact-text")
    assert polars.read_csv("all.csv").select("id", "address.city").rows() == expected
    with open("all.csv", newline="", encoding="utf-8") as file:
        assert [json.loads(line["tags"]) for line in csv.DictReader(file)] == [row["tags"] for row in rows]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_lake_keeps_its_partitions(lake, kind):
    assert "wrote 9 files, 5,400 rows" in rangeio(f"convert lake/ -o out/ --format {kind}").stderr
    table = pyarrow.dataset.dataset("out", format=kind, partitioning=PARTITIONS).to_table()
    assert by_id(table.to_pylist()) == by_id(lake)
    if kind == "parquet":
        read = duckdb.sql("select id, day, region, total, coupon from 'out/**/*.parquet' order by id").fetchall()
        assert read == [(row["id"], row["day"], row["region"], row["total"], row["coupon"]) for row in lake]


@pytest.mark.parametrize(
    ("flags", "codec"),
    [("", "ZSTD"), ("--codec snappy --threads 1", "SNAPPY"), ("--codec gzip --threads 5", "GZIP")],
)
def test_a_lake_as_one_file(lake, flags, codec):
    rangeio(f"convert lake/ -o all.parquet --row-group-rows 1000 {flags}")
    assert by_id(pyarrow.parquet.read_table("all.parquet").to_pylist()) == by_id(lake)
    footer = pyarrow.parquet.read_metadata("all.parquet")
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    assert [group.num_rows for group in groups] == [1000] * 5 + [400]
    assert groups[0].column(0).compression == codec
    assert duckdb.sql("select count(*) from 'all.parquet' where day = '2026-03-02' and region is null").fetchall()[
        0
    ] == (600,)


def test_the_good_blocks_of_a_damaged_file():
    save("damaged.avro", orders(range(2000), True))
    with open("damaged.avro", "r+b") as file:
        blocks = [(block.offset, list(block)) for block in fastavro.block_reader(file)]
        file.seek(blocks[2][0] + 100)
        file.write(bytes(20))
    told = rangeio("convert damaged.avro --on-damage skip -o saved.avro", status=3).stderr
    assert f"bytes {blocks[2][0]} to {blocks[3][0]} are lost" in told
    kept = [row for _, rows in blocks[:2] + blocks[3:] for row in rows]
    assert by_fastavro("saved.avro") == kept
    assert [row["id"] for row in by_java("saved.avro")] == [row["id"] for row in kept]


def test_small_files_become_large_ones():
    rows = [row for n in range(400) for row in save(f"small/{n:03}.avro", orders(range(n * 25, n * 25 + 25), True))]
    rangeio("convert small/ -o one/ --format avro --codec zstd --file-size 256MiB")
    rangeio("convert small/ -o large/ --format avro --codec zstd --file-size 128KiB")
    files = sorted(Path("large").iterdir())
    assert 2 <= len(files) <= 6 and all(file.stat().st_size <= 128 << 10 for file in files)
    assert by_fastavro(*files) == by_fastavro("one/part-00000.avro") == rows
    assert [row["id"] for row in by_java(*files)] == list(range(10_000))
    with open(files[-1], "rb") as file:
        reader = fastavro.reader(file)
        assert (reader.codec, reader.metadata["owner"]) == ("zstandard", "billing")


def test_from_bucket_to_bucket_with_a_profile(lake):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b")
        for bucket in ("in-1", "out-1"):
            s3.create_bucket(Bucket=bucket)
        for path in Path("lake").rglob("*.avro"):
            s3.put_object(Bucket="in-1", Key=str(path), Body=path.read_bytes())
        Path(".aws").mkdir()
        Path(".aws/config").write_text(f"[profile etl]\nendpoint_url = {endpoint}\n", encoding="utf-8")
        Path(".aws/credentials").write_text("[etl]\naws_access_key_id=a\naws_secret_access_key=b\n", encoding="utf-8")
        home = {"HOME": str(Path.cwd()), "AWS_PROFILE": "etl", "AWS_METADATA_ENDPOINT": endpoint}
        rangeio("convert s3://in-1/lake/ -o s3://out-1/lake/ --format parquet", **home)
        for entry in s3.list_objects_v2(Bucket="out-1")["Contents"]:
            copy = Path("copy", entry["Key"])
            copy.parent.mkdir(parents=True, exist_ok=True)
            s3.download_file("out-1", entry["Key"], copy)
    finally:
        server.stop()
    assert by_id(pyarrow.dataset.dataset("copy/lake", partitioning=PARTITIONS).to_table().to_pylist()) == by_id(lake)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_an_unfinished_folder_fails_other_readers_too(lake, kind):
    Path(f"out/day=2026-03-03/region=eu/part-00000.{kind}").mkdir(parents=True)
    rangeio(f"convert lake/ -o out/ --format {kind} --threads 1", status=1)
    assert Path(f"out/day=2026-03-01/region=eu/part-00000.{kind}").exists()
    with pytest.raises(duckdb.Error):
        duckdb.connect().sql(f"select * from 'out/day=2026-03-01/*/*.{kind}'").fetchall()
    with pytest.raises((pyarrow.ArrowException, UnicodeDecodeError)):
        pyarrow.dataset.dataset("out", format=kind).to_table()


def test_a_disk_that_fills_up_keeps_the_old_result(lake):
    within = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    Path("disk").mkdir()
    mount = "mount -t tmpfs -o size=128k none disk"
    if subprocess.run(["sh", "-c", '"$@"', "sh", *within, mount], check=False).returncode:
        pytest.skip("this system lets no test mount a small disk")
    script = f"""{mount}
        "$0" convert lake/day=2026-03-01/region=eu -o disk/out/
        "$0" convert lake -o disk/out/ --overwrite || "$0" count disk/out
        find disk -type f"""
    done = subprocess.run([*within, script, COMMAND], capture_output=True, text=True, check=True)
    assert "No space left on device" in done.stderr
    assert done.stdout == "600\ndisk/out/day=2026-03-01/region=eu/part-00000.avro\n"


def test_the_manuals_pipes():
    page = (ROOT / "docs/using/recipes.md").read_text(encoding="utf-8")
    make_lake = page.split("```sh\n")[1].split("```")[0]
    _bucket, *pipes = (block.split("```")[0] for block in page.split("```bash\n")[1:])
    Path("examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(COMMAND).parent), str(Path(sys.executable).parent), os.defpath])
    script = ["bash", "-eo", "pipefail", "-c", "".join([make_lake, *pipes])]
    printed = subprocess.run(script, env={"PATH": path}, capture_output=True, check=True).stdout.decode()
    assert printed.startswith("[(datetime.date(2026, 1, 1), 300), (datetime.date(2026, 1, 2), 300)]\n")
    assert "null_count" in printed
