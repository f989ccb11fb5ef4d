"""Check an installed copy as a new user meets it: the demo, the menus, the samples and a run.

Run it with the Python of that environment. It needs a display.
"""

import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import qtpy
from npe2 import PluginManifest
from user import User

import napari_micrograph as mg

if __name__ == "__main__":
    with TemporaryDirectory() as elsewhere:
        command = Path(sysconfig.get_path("scripts"), "micrograph")
        subprocess.check_call([command, "demo", "--no-viewer"], cwd=elsewhere)
    user = User()
    for sample in PluginManifest.from_distribution("napari-micrograph").contributions.sample_data:
        if "(download)" not in sample.display_name:
            user.menu("File", "Open Sample", "Micrograph", sample.display_name)
            assert user.viewer.layers, sample.display_name
            user.viewer.layers.clear()
    user.menu("Plugins", "Micrograph", "Start here")
    user.set("I want", "Dark pores")
    user.press("Try a sample")
    user.press("Run all steps")
    user.reads("60 rows")
    user.viewer.close()
    print(f"All is well with {Path(mg.__file__).parent}, under {qtpy.API_NAME}.")
