project(
  'locsem',
  'c',
  meson_version: '>=1.3',
  default_options: ['c_std=gnu11', 'buildtype=release'],
)

py = import('python').find_installation(pure: false)

subdir('src/ext')

install_subdir(
  'src/locsem',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
)
