# Each is built as the module locsem._ext.NAME.
kernels = files(
  'cpu/cpu.pyx',
  'formats/coco.pyx',
  'formats/png.pyx',
  'formats/seg.pyx',
  'jobs/png_pairs.pyx',
  'labelers/mixture.pyx',
  'lexicon/ancestry.pyx',
  'measures/matching.pyx',
  'measures/weighting.pyx',
  'mil/density.pyx',
  'mil/svm.pyx',
  'records/bands.pyx',
  'records/components.pyx',
  'records/counting.pyx',
  'records/masks.pyx',
  'records/run_lengths.pyx',
  'vision/region_sums.pyx',
)

# C that any kernel may call.
c_sources = files(
  'formats/coco_masks.c',
  'formats/coco_scan.c',
  'formats/json_text.c',
  'formats/png_decode.c',
  'formats/seg_parse.c',
  'formats/tiff_decode.c',
  'formats/unfilter.c',
  'records/dense_masks.c',
  'records/mask_layers.c',
  'records/mask_set.c',
  'records/pair_counter.c',
  'records/pair_table.c',
  'records/polygons.c',
  'records/run_ends.c',
  'records/run_lengths.c',
)

# Fused multiply-adds round differently from one processor to the next, so only these get them.
fused_c_sources = files(
  'labelers/mixture_rows.c',
  'mil/density_fit.c',
  'mil/lbfgs.c',
  'mil/svm_kernel.c',
  'mil/svm_solver.c',
)

fs = import('fs')
cc = meson.get_compiler('c')
unfused = cc.get_supported_arguments('-ffp-contract=off')

# Sought only in the compiler's own folders: a library found elsewhere might not be found again at import.
libdeflate = cc.find_library('deflate', has_headers: 'libdeflate.h', required: get_option('libdeflate'))

generated_names = []
folders = []
foreach kernel : kernels
  generated_names += fs.stem(kernel) + '.c'
  folders += fs.name(fs.parent(kernel))
endforeach
headers = include_directories(folders)

libraries = []
foreach name, library : {
  'unfused': [c_sources, unfused],
  'fused': [fused_c_sources, cc.get_supported_arguments('-ffp-contract=fast')],
}
  libraries += static_library(
    name,
    library[0],
    c_args: library[1],
    include_directories: headers,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

checked = get_option('boundscheck') ? 'True' : 'False'
cython = [
  find_program('cython'),
  '-3',
  '-X', 'boundscheck=' + checked,
  '-X', 'initializedcheck=' + checked,
  '-X', 'wraparound=False',
  '-X', 'cdivision=True',
  # Kernels are never inspected or pickled, and the code for that is slow to compile.
  '-X', 'binding=False',
  '-X', 'auto_pickle=False',
]

# Cython's utility code is compiled once. It holds no hot loop, so light optimisation will do.
py.extension_module(
  '_cyutility',
  custom_target(output: '_cyutility.c', command: [cython, '--generate-shared', '@OUTPUT@']),
  override_options: ['optimization=1'],
  install: true,
  subdir: 'locsem/_ext',
)

# One run translates all the kernels, since Cython takes longer to start than to translate one.
generated = custom_target(
  input: kernels,
  output: generated_names,
  depend_files: files(
    'formats/png_decode.pxd',
    'records/mask_list.pxd',
    'records/mask_maps.pxi',
    'records/mask_pairs.pxi',
    'records/mask_set.pxd',
    'records/pair_table.pxd',
    'records/tasks.pxi',
  ),
  command: [
    cython,
    '--shared', 'locsem._ext._cyutility',
    '-I', meson.current_source_dir() / 'formats',
    '-I', meson.current_source_dir() / 'records',
    '-o', '@OUTDIR@',
    '@INPUT@',
  ],
)

kernel_args = [
  unfused,
  # Otherwise a short loop's speed moves by a third with wherever it happens to lie.
  cc.get_supported_arguments('-falign-loops=64'),
  '-DLIBDEFLATE_LINKED=@0@'.format(libdeflate.found().to_int()),
]
foreach number : range(kernels.length())
  py.extension_module(
    fs.stem(kernels[number]),
    generated[number],
    c_args: kernel_args,
    dependencies: libdeflate,
    include_directories: headers,
    link_with: libraries,
    install: true,
    subdir: 'locsem/_ext',
  )
endforeach
