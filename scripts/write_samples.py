"""Write the simulated samples to sample_data/, for trying the command line."""

from pathlib import Path

import napari_micrograph as mg

FOLDER = Path(__file__).parent.parent / "sample_data"

if __name__ == "__main__":
    image, truth = mg.xray_pores()
    mg.save_image(image, FOLDER / "xray_pores.ome.tif", overwrite=True)
    mg.save_image(truth, FOLDER / "xray_pores_truth.ome.tif", overwrite=True)
