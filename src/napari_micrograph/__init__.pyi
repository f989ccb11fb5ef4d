# Written by scripts/generate.py; do not edit.
from .automata.agent_marks import agent_marks as agent_marks
from .automata.automaton import Automaton as Automaton
from .automata.edges import ca_edges as ca_edges
from .automata.learn_rule import learn_rule as learn_rule
from .automata.learnt_rule import LearntRule as LearntRule
from .automata.learnt_rule import apply_rule as apply_rule
from .automata.run_automaton import run_automaton as run_automaton
from .catalog import all_methods as all_methods
from .core.errors import Cancelled as Cancelled
from .core.errors import InputError as InputError
from .core.job import Job as Job
from .core.micrograph import Micrograph as Micrograph
from .core.model import Model as Model
from .files.images import open_image as open_image
from .files.images import save_image as save_image
from .files.models import open_model as open_model
from .files.models import save_model as save_model
from .files.outlines import open_outlines as open_outlines
from .files.outlines import save_outlines as save_outlines
from .files.tables import open_points as open_points
from .files.tables import save_table as save_table
from .filters.canny import canny as canny
from .filters.convolve import convolve as convolve
from .filters.frangi import frangi as frangi
from .filters.gaussian import gaussian as gaussian
from .filters.median import median as median
from .filters.sobel import sobel as sobel
from .measure.label_objects import label_objects as label_objects
from .measure.measure_objects import measure_objects as measure_objects
from .measure.scores import object_f1 as object_f1
from .plots.evidence import plot_estimate as plot_estimate
from .points.cluster_marks import cluster_marks as cluster_marks
from .points.dbscan import dbscan as dbscan
from .points.fill_outlines import fill_outlines as fill_outlines
from .points.hulls import hulls as hulls
from .points.marked_points import marked_points as marked_points
from .recipes.recipe import Recipe as Recipe
from .recipes.recipe import open_recipe as open_recipe
from .recipes.runner import run_recipe as run_recipe
from .samples.noisy_shapes import noisy_shapes as noisy_shapes
from .samples.xray import xray_pores as xray_pores
from .thresholds.mark_spots import mark_spots as mark_spots
from .thresholds.threshold import threshold as threshold

__all__: list[str]
__version__: str
