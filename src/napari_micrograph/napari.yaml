# Written by scripts/generate.py; do not edit.
name: napari-micrograph
display_name: Micrograph
contributions:
  commands:
  - id: napari-micrograph.adaptive_threshold
    title: Adaptive threshold
    python_name: napari_micrograph.widgets:adaptive_threshold_widget
  - id: napari-micrograph.agent_marks
    title: Mark edges with agents
    python_name: napari_micrograph.widgets:agent_marks_widget
  - id: napari-micrograph.apply_competition
    title: Apply a scribble model
    python_name: napari_micrograph.widgets:apply_competition_widget
  - id: napari-micrograph.apply_pixel_model
    title: Apply pixel model
    python_name: napari_micrograph.widgets:apply_pixel_model_widget
  - id: napari-micrograph.apply_rule
    title: Apply a learnt rule
    python_name: napari_micrograph.widgets:apply_rule_widget
  - id: napari-micrograph.ca_edges
    title: Cellular automaton edges
    python_name: napari_micrograph.widgets:ca_edges_widget
  - id: napari-micrograph.canny
    title: Canny edges
    python_name: napari_micrograph.widgets:canny_widget
  - id: napari-micrograph.classify_pixels
    title: Apply CNN classifier
    python_name: napari_micrograph.widgets:classify_pixels_widget
  - id: napari-micrograph.cluster_blocks
    title: Cluster blocks
    python_name: napari_micrograph.widgets:cluster_blocks_widget
  - id: napari-micrograph.cluster_marks
    title: Cluster marks (DBSCAN)
    python_name: napari_micrograph.widgets:cluster_marks_widget
  - id: napari-micrograph.convolve
    title: Convolve with a kernel
    python_name: napari_micrograph.widgets:convolve_widget
  - id: napari-micrograph.cut_cluster_classify
    title: Find textures (Cut-Cluster-Classify)
    python_name: napari_micrograph.widgets:cut_cluster_classify_widget
  - id: napari-micrograph.dbscan
    title: Cluster points (DBSCAN)
    python_name: napari_micrograph.widgets:dbscan_widget
  - id: napari-micrograph.fill_outlines
    title: Fill outlines
    python_name: napari_micrograph.widgets:fill_outlines_widget
  - id: napari-micrograph.fit_pixel_mixture
    title: Pixel model without labels
    python_name: napari_micrograph.widgets:fit_pixel_mixture_widget
  - id: napari-micrograph.frangi
    title: Frangi ridges
    python_name: napari_micrograph.widgets:frangi_widget
  - id: napari-micrograph.gaussian
    title: Gaussian blur
    python_name: napari_micrograph.widgets:gaussian_widget
  - id: napari-micrograph.grow_labels
    title: Grow labels (level sets)
    python_name: napari_micrograph.widgets:grow_labels_widget
  - id: napari-micrograph.grow_shapes
    title: Grow shapes (level sets)
    python_name: napari_micrograph.widgets:grow_shapes_widget
  - id: napari-micrograph.hulls
    title: Outline clusters (hulls)
    python_name: napari_micrograph.widgets:hulls_widget
  - id: napari-micrograph.label_objects
    title: Label objects
    python_name: napari_micrograph.widgets:label_objects_widget
  - id: napari-micrograph.learn_rule
    title: Learn a marking rule
    python_name: napari_micrograph.widgets:learn_rule_widget
  - id: napari-micrograph.local_contrast
    title: Local contrast
    python_name: napari_micrograph.widgets:local_contrast_widget
  - id: napari-micrograph.mark_spots
    title: Mark particles or pores
    python_name: napari_micrograph.widgets:mark_spots_widget
  - id: napari-micrograph.measure_lamellae
    title: Measure lamellae
    python_name: napari_micrograph.widgets:measure_lamellae_widget
  - id: napari-micrograph.measure_objects
    title: Measure objects
    python_name: napari_micrograph.widgets:measure_objects_widget
  - id: napari-micrograph.measure_pearlite
    title: Measure pearlite
    python_name: napari_micrograph.widgets:measure_pearlite_widget
  - id: napari-micrograph.median
    title: Median filter
    python_name: napari_micrograph.widgets:median_widget
  - id: napari-micrograph.particle_competition
    title: Segment from scribbles
    python_name: napari_micrograph.widgets:particle_competition_widget
  - id: napari-micrograph.phase_fractions
    title: Phase fractions
    python_name: napari_micrograph.widgets:phase_fractions_widget
  - id: napari-micrograph.run_automaton
    title: Run a cellular automaton
    python_name: napari_micrograph.widgets:run_automaton_widget
  - id: napari-micrograph.score_labels
    title: Score against a reference
    python_name: napari_micrograph.widgets:score_labels_widget
  - id: napari-micrograph.segment_blobs
    title: Segment nuclei or blobs
    python_name: napari_micrograph.widgets:segment_blobs_widget
  - id: napari-micrograph.sobel
    title: Sobel edges
    python_name: napari_micrograph.widgets:sobel_widget
  - id: napari-micrograph.striped_areas
    title: Find striped areas
    python_name: napari_micrograph.widgets:striped_areas_widget
  - id: napari-micrograph.threshold
    title: Threshold
    python_name: napari_micrograph.widgets:threshold_widget
  - id: napari-micrograph.top_hat
    title: Top-hat
    python_name: napari_micrograph.widgets:top_hat_widget
  - id: napari-micrograph.train_pixel_classifier
    title: Train CNN classifier
    python_name: napari_micrograph.widgets:train_pixel_classifier_widget
  - id: napari-micrograph.train_pixel_model
    title: Pixel model from painted labels
    python_name: napari_micrograph.widgets:train_pixel_model_widget
  - id: napari-micrograph.start
    title: Start here
    python_name: napari_micrograph.widgets.start:StartPanel
  - id: napari-micrograph.pixel_size
    title: Set pixel size
    python_name: napari_micrograph.widgets.pixel_size:PixelSizePanel
  - id: napari-micrograph.export
    title: Export a recipe or script
    python_name: napari_micrograph.widgets.export:ExportPanel
  - id: napari-micrograph.batch
    title: Run a recipe on a folder
    python_name: napari_micrograph.widgets.batch:BatchPanel
  - id: napari-micrograph.read
    title: Open with Micrograph
    python_name: napari_micrograph.widgets.reader:get_reader
  - id: napari-micrograph.write_image_tiff
    title: OME-TIFF image
    python_name: napari_micrograph.widgets.writers:write_image
  - id: napari-micrograph.write_image_zarr
    title: OME-Zarr image
    python_name: napari_micrograph.widgets.writers:write_image
  - id: napari-micrograph.write_labels_tiff
    title: OME-TIFF labels
    python_name: napari_micrograph.widgets.writers:write_labels
  - id: napari-micrograph.write_labels_zarr
    title: OME-Zarr labels
    python_name: napari_micrograph.widgets.writers:write_labels
  - id: napari-micrograph.write_measurements
    title: Table of measurements
    python_name: napari_micrograph.widgets.writers:write_measurements
  - id: napari-micrograph.write_outlines
    title: GeoJSON outlines
    python_name: napari_micrograph.widgets.writers:write_shapes
  - id: napari-micrograph.write_points
    title: Table of points
    python_name: napari_micrograph.widgets.writers:write_points
  - id: napari-micrograph.open_bright_particles
    title: Bright carbide particles in steel (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_bright_particles
  - id: napari-micrograph.open_cervical_smear
    title: Unevenly lit cell smear (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_cervical_smear
  - id: napari-micrograph.open_download_nuclei
    title: Fluorescent nuclei, by the Broad Institute (download)
    python_name: napari_micrograph.widgets.sample_layers:open_download_nuclei
  - id: napari-micrograph.open_download_pearlite
    title: Pearlite in steel, by Hecht, DeCost et al. (download)
    python_name: napari_micrograph.widgets.sample_layers:open_download_pearlite
  - id: napari-micrograph.open_download_smear
    title: Cervical smear, by the Broad Institute (download)
    python_name: napari_micrograph.widgets.sample_layers:open_download_smear
  - id: napari-micrograph.open_fluorescent_nuclei
    title: Fluorescent nuclei (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_fluorescent_nuclei
  - id: napari-micrograph.open_immunohistochemistry
    title: Colonic glands, stained (scikit-image)
    python_name: napari_micrograph.widgets.sample_layers:open_immunohistochemistry
  - id: napari-micrograph.open_noisy_shapes
    title: Shapes and lines under salt-and-pepper noise (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_noisy_shapes
  - id: napari-micrograph.open_pearlite_steel
    title: Pearlite and ferrite in steel (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_pearlite_steel
  - id: napari-micrograph.open_scribbled_alloy
    title: Three-phase alloy with scribbles (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_scribbled_alloy
  - id: napari-micrograph.open_texture_mosaic
    title: Mosaic of brick, grass and gravel
    python_name: napari_micrograph.widgets.sample_layers:open_texture_mosaic
  - id: napari-micrograph.open_two_cell_tissue
    title: Brain tissue with two cell types (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_two_cell_tissue
  - id: napari-micrograph.open_xray_pores
    title: X-ray of pores in aluminium (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_xray_pores
  - id: napari-micrograph.open_xray_training
    title: X-ray with some pores outlined for training (simulated)
    python_name: napari_micrograph.widgets.sample_layers:open_xray_training
  widgets:
  - command: napari-micrograph.start
    display_name: Start here
  - command: napari-micrograph.pixel_size
    display_name: Set pixel size
  - command: napari-micrograph.export
    display_name: Export a recipe or script
  - command: napari-micrograph.batch
    display_name: Run a recipe on a folder
  - command: napari-micrograph.adaptive_threshold
    display_name: Adaptive threshold
  - command: napari-micrograph.agent_marks
    display_name: Mark edges with agents
  - command: napari-micrograph.apply_competition
    display_name: Apply a scribble model
  - command: napari-micrograph.apply_pixel_model
    display_name: Apply pixel model
  - command: napari-micrograph.apply_rule
    display_name: Apply a learnt rule
  - command: napari-micrograph.ca_edges
    display_name: Cellular automaton edges
  - command: napari-micrograph.canny
    display_name: Canny edges
  - command: napari-micrograph.classify_pixels
    display_name: Apply CNN classifier
  - command: napari-micrograph.cluster_blocks
    display_name: Cluster blocks
  - command: napari-micrograph.cluster_marks
    display_name: Cluster marks (DBSCAN)
  - command: napari-micrograph.convolve
    display_name: Convolve with a kernel
  - command: napari-micrograph.cut_cluster_classify
    display_name: Find textures (Cut-Cluster-Classify)
  - command: napari-micrograph.dbscan
    display_name: Cluster points (DBSCAN)
  - command: napari-micrograph.fill_outlines
    display_name: Fill outlines
  - command: napari-micrograph.fit_pixel_mixture
    display_name: Pixel model without labels
  - command: napari-micrograph.frangi
    display_name: Frangi ridges
  - command: napari-micrograph.gaussian
    display_name: Gaussian blur
  - command: napari-micrograph.grow_labels
    display_name: Grow labels (level sets)
  - command: napari-micrograph.grow_shapes
    display_name: Grow shapes (level sets)
  - command: napari-micrograph.hulls
    display_name: Outline clusters (hulls)
  - command: napari-micrograph.label_objects
    display_name: Label objects
  - command: napari-micrograph.learn_rule
    display_name: Learn a marking rule
  - command: napari-micrograph.local_contrast
    display_name: Local contrast
  - command: napari-micrograph.mark_spots
    display_name: Mark particles or pores
  - command: napari-micrograph.measure_lamellae
    display_name: Measure lamellae
  - command: napari-micrograph.measure_objects
    display_name: Measure objects
  - command: napari-micrograph.measure_pearlite
    display_name: Measure pearlite
  - command: napari-micrograph.median
    display_name: Median filter
  - command: napari-micrograph.particle_competition
    display_name: Segment from scribbles
  - command: napari-micrograph.phase_fractions
    display_name: Phase fractions
  - command: napari-micrograph.run_automaton
    display_name: Run a cellular automaton
  - command: napari-micrograph.score_labels
    display_name: Score against a reference
  - command: napari-micrograph.segment_blobs
    display_name: Segment nuclei or blobs
  - command: napari-micrograph.sobel
    display_name: Sobel edges
  - command: napari-micrograph.striped_areas
    display_name: Find striped areas
  - command: napari-micrograph.threshold
    display_name: Threshold
  - command: napari-micrograph.top_hat
    display_name: Top-hat
  - command: napari-micrograph.train_pixel_classifier
    display_name: Train CNN classifier
  - command: napari-micrograph.train_pixel_model
    display_name: Pixel model from painted labels
  menus:
    napari/layers/filter:
    - submenu: smoothing
    - submenu: edges
    - submenu: automata
    napari/layers/segment:
    - submenu: objects
    - submenu: thresholds
    - submenu: scribbles
    - command: napari-micrograph.start
    napari/layers/classify:
    - submenu: textures
    - submenu: training
    thresholds:
    - command: napari-micrograph.adaptive_threshold
    - command: napari-micrograph.label_objects
    - command: napari-micrograph.threshold
    edges:
    - command: napari-micrograph.agent_marks
    - command: napari-micrograph.ca_edges
    - command: napari-micrograph.canny
    - command: napari-micrograph.frangi
    - command: napari-micrograph.sobel
    scribbles:
    - command: napari-micrograph.apply_competition
    - command: napari-micrograph.grow_labels
    - command: napari-micrograph.grow_shapes
    - command: napari-micrograph.particle_competition
    training:
    - command: napari-micrograph.apply_pixel_model
    - command: napari-micrograph.classify_pixels
    - command: napari-micrograph.fit_pixel_mixture
    - command: napari-micrograph.train_pixel_classifier
    - command: napari-micrograph.train_pixel_model
    automata:
    - command: napari-micrograph.apply_rule
    - command: napari-micrograph.learn_rule
    - command: napari-micrograph.run_automaton
    textures:
    - command: napari-micrograph.cluster_blocks
    - command: napari-micrograph.cut_cluster_classify
    - command: napari-micrograph.striped_areas
    objects:
    - command: napari-micrograph.cluster_marks
    - command: napari-micrograph.dbscan
    - command: napari-micrograph.fill_outlines
    - command: napari-micrograph.hulls
    - command: napari-micrograph.mark_spots
    - command: napari-micrograph.segment_blobs
    smoothing:
    - command: napari-micrograph.convolve
    - command: napari-micrograph.gaussian
    - command: napari-micrograph.local_contrast
    - command: napari-micrograph.median
    - command: napari-micrograph.top_hat
    napari/layers/measure:
    - command: napari-micrograph.measure_lamellae
    - command: napari-micrograph.measure_objects
    - command: napari-micrograph.measure_pearlite
    - command: napari-micrograph.phase_fractions
    - command: napari-micrograph.score_labels
    - command: napari-micrograph.pixel_size
    - command: napari-micrograph.batch
    napari/layers/data:
    - command: napari-micrograph.export
  submenus:
  - id: smoothing
    label: Smooth or flatten
  - id: edges
    label: Edges and ridges
  - id: automata
    label: Cellular automata
  - id: objects
    label: Particles, pores and nuclei
  - id: thresholds
    label: Thresholds
  - id: scribbles
    label: From scribbles or seeds
  - id: textures
    label: Textures and tissues
  - id: training
    label: Trained classifiers
  readers:
  - command: napari-micrograph.read
    filename_patterns:
    - '*.tif'
    - '*.tiff'
    - '*.btf'
    - '*.tf8'
    - '*.png'
    - '*.jpg'
    - '*.jpeg'
    - '*.bmp'
    - '*.zarr'
    - '*.geojson'
    - '*.csv'
    accepts_directories: true
  writers:
  - command: napari-micrograph.write_image_tiff
    display_name: OME-TIFF image
    layer_types:
    - image
    filename_extensions:
    - .tif
    - .tiff
  - command: napari-micrograph.write_image_zarr
    display_name: OME-Zarr image
    layer_types:
    - image
    filename_extensions:
    - .zarr
  - command: napari-micrograph.write_labels_tiff
    display_name: OME-TIFF labels
    layer_types:
    - labels
    filename_extensions:
    - .tif
    - .tiff
  - command: napari-micrograph.write_labels_zarr
    display_name: OME-Zarr labels
    layer_types:
    - labels
    filename_extensions:
    - .zarr
  - command: napari-micrograph.write_measurements
    display_name: Table of measurements
    layer_types:
    - labels
    filename_extensions:
    - .csv
  - command: napari-micrograph.write_outlines
    display_name: GeoJSON outlines
    layer_types:
    - shapes
    filename_extensions:
    - .geojson
  - command: napari-micrograph.write_points
    display_name: Table of points
    layer_types:
    - points
    filename_extensions:
    - .csv
  sample_data:
  - command: napari-micrograph.open_bright_particles
    key: bright_particles
    display_name: Bright carbide particles in steel (simulated)
  - command: napari-micrograph.open_cervical_smear
    key: cervical_smear
    display_name: Unevenly lit cell smear (simulated)
  - command: napari-micrograph.open_download_nuclei
    key: download_nuclei
    display_name: Fluorescent nuclei, by the Broad Institute (download)
  - command: napari-micrograph.open_download_pearlite
    key: download_pearlite
    display_name: Pearlite in steel, by Hecht, DeCost et al. (download)
  - command: napari-micrograph.open_download_smear
    key: download_smear
    display_name: Cervical smear, by the Broad Institute (download)
  - command: napari-micrograph.open_fluorescent_nuclei
    key: fluorescent_nuclei
    display_name: Fluorescent nuclei (simulated)
  - command: napari-micrograph.open_immunohistochemistry
    key: immunohistochemistry
    display_name: Colonic glands, stained (scikit-image)
  - command: napari-micrograph.open_noisy_shapes
    key: noisy_shapes
    display_name: Shapes and lines under salt-and-pepper noise (simulated)
  - command: napari-micrograph.open_pearlite_steel
    key: pearlite_steel
    display_name: Pearlite and ferrite in steel (simulated)
  - command: napari-micrograph.open_scribbled_alloy
    key: scribbled_alloy
    display_name: Three-phase alloy with scribbles (simulated)
  - command: napari-micrograph.open_texture_mosaic
    key: texture_mosaic
    display_name: Mosaic of brick, grass and gravel
  - command: napari-micrograph.open_two_cell_tissue
    key: two_cell_tissue
    display_name: Brain tissue with two cell types (simulated)
  - command: napari-micrograph.open_xray_pores
    key: xray_pores
    display_name: X-ray of pores in aluminium (simulated)
  - command: napari-micrograph.open_xray_training
    key: xray_training
    display_name: X-ray with some pores outlined for training (simulated)
