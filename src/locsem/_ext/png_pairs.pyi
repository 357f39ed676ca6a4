_Table = tuple[tuple[int, ...], tuple[int, ...], bytes, bool]
_Status = tuple[int, int, int, int]

def count_leading(
    paths: list[tuple[bytes, ...]], max_pixels: int, panoptic: bool = False
) -> list[tuple[_Table, _Status, _Status]]: ...
