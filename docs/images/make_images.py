"""Make the README's pictures from the running product.

    python -m docs.images.make_images [MODEL_FILE]

The map is remade only if a GRIB or NetCDF file is given.
"""

import argparse
import io
from pathlib import Path

import httpx2
from PIL import Image

from tests.servers import running_service
from tests.web.browsing import SHIPPED, SOUNDING, chromium, find_chromium

HERE = Path(__file__).parent
MAX_WIDTH = 1400


def screenshot(url: str) -> bytes:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.goto(url)
        page.click("#forecast-example")
        page.wait_for_selector("#why-card")
        page.fill("#surface-dewpoint_c", "17")
        page.wait_for_selector("#comparison table")
        page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        page.mouse.move(0, 0)
        page.wait_for_selector("#announcement:not(.floating)", state="attached")
        bottom = page.locator("#what-if").evaluate("card => card.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": 1300, "height": bottom + 12}
        return page.screenshot(full_page=True, clip=clip, animations="disabled")


def drawn(url: str, content: bytes, **query: str) -> bytes:
    headers = {"Content-Type": "application/octet-stream", "Accept": "image/png"}
    reply = httpx2.post(
        url, params=query, content=content, headers=headers, timeout=300, trust_env=False
    )
    return reply.raise_for_status().content


def save(name: str, png: bytes) -> None:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.thumbnail((MAX_WIDTH, image.height), Image.Resampling.LANCZOS)
    # A palette keeps the file small.
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / name, optimize=True)
    print(f"wrote {HERE / name}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the README's pictures.")
    parser.add_argument("model_file", nargs="?", type=Path, help="GRIB or NetCDF, for the map")
    model_file = parser.parse_args().model_file
    if not find_chromium():
        raise SystemExit("there is no Chromium on PATH")
    with running_service() as service:
        url = service.url
        save("page.png", screenshot(url))
        save("sounding.png", drawn(f"{url}/predict/sounding/diagram", SOUNDING.read_bytes()))
        attributes = drawn(
            f"{url}/verify/diagrams/attributes",
            (SHIPPED / "example_forecasts.csv").read_bytes(),
            kind="multiclass",
            forecasts="p_coin,p_golf_ball,p_baseball",
            observations="observed_size_mm",
            classes="coin,golf_ball,baseball",
            edges="35,60",
            blocks="day",
        )
        save("attributes.png", attributes)
        if model_file:
            save("map.png", drawn(f"{url}/predict/grid", model_file.read_bytes()))


if __name__ == "__main__":
    main()
