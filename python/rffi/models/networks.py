"""What the enrolled radios said they were: each address's role, and the networks it announced."""

from collections.abc import Iterable

import pandas as pd

from rffi.dataset.columns import BAD_FCS
from rffi.ssid import announced_networks, ssid_text

NETWORK_COLUMNS = ("label", "address", "role", "ssid", "security")
"""`ssid` and `security` are one network's, as in a row, or else empty."""


def no_networks() -> pd.DataFrame:
    return pd.DataFrame(columns=list(NETWORK_COLUMNS), dtype=object)


def networks_of(table: pd.DataFrame) -> pd.DataFrame:
    """From the rows that are neither corrupt nor another radio's. Hidden SSIDs are left out."""
    own = table[~table["flaws"].str.contains(f"foreign|{BAD_FCS}")]
    said = own.reindex(columns=["mac_address", "role", "ssid", "security"]).fillna("")
    rows = []
    for address, role, *cells in said.drop_duplicates().itertuples(index=False):
        networks = (network for network in announced_networks(*cells) if network.ssid)
        texts = [(ssid_text(n.ssid), " ".join(sorted(n.security))) for n in networks]
        rows += [("", address, role, *network) for network in texts or [("", "")]]
    return pd.DataFrame(rows, columns=list(NETWORK_COLUMNS), dtype=object)


def networks_by_radio(networks: pd.DataFrame, enrolled: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Each (address, label) gets all that is known of its address, once."""
    radios = pd.DataFrame(enrolled, columns=["address", "label"], dtype=object)
    networks = radios.merge(networks.drop(columns="label"))[list(NETWORK_COLUMNS)]

    def in_any_row(is_so: pd.Series) -> pd.Series:
        return networks["address"].isin(networks["address"][is_so])

    for role in ("access_point", "client"):  # in this order, since a repeater is both
        networks.loc[in_any_row(networks["role"] == role), "role"] = role
    is_named = networks["ssid"] != ""
    networks = networks[is_named | ~in_any_row(is_named)].drop_duplicates()
    return networks.sort_values(list(NETWORK_COLUMNS), ignore_index=True)
