"""Messages to Arrow through the C API, against arrow-avro's `Decoder`, and with three schema versions interleaved."""

import statistics
from dataclasses import replace

from basic_shapes import SHAPES
from native_sections import PEER_BATCH_ROWS
from report import table
from setting import Setting
from workers import Job, alternate, fastest, require_same_rows, speedup

CALL_MESSAGES = 4096


def messages(setting: Setting) -> str:
    rows, ratios, shares = [], [], []
    with setting.native() as worker:
        for shape in SHAPES:
            path = setting.data / "messages" / f"{shape}.messages"
            ours = Job(worker, "rangeio-decoder", path, batch_rows=CALL_MESSAGES)
            mixed = replace(ours, path=path.with_stem(f"{shape}-mixed"))
            peer = fastest([replace(ours, reader="arrow-avro-decoder", batch_rows=size) for size in PEER_BATCH_ROWS])
            require_same_rows(ours, peer)
            require_same_rows(mixed, replace(peer, path=mixed.path))
            own, theirs, interleaved = alternate([ours, peer, mixed], setting.rounds)
            count = ours.run().rows
            rates = [f"{count / statistics.median(seconds) / 1e6:.2f}" for seconds in (own, theirs)]
            ratios.append(speedup(own, theirs))
            shares.append(speedup(interleaved, own))
            rows.append([shape, *rates, f"{ratios[-1]:.2f}x", f"{shares[-1]:.0%}"])
    means = [f"{statistics.geometric_mean(ratios):.2f}x", f"{statistics.geometric_mean(shares):.0%}"]
    heading = ["Shape", "rangeio, million/s", "arrow-avro, million/s", "Ratio", "Speed kept with three versions"]
    return table(heading, [*rows, ["**geometric mean**", "", "", *means]])
