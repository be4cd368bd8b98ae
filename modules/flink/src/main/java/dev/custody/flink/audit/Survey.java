package dev.custody.flink.audit;

import dev.custody.storage.Location;
import java.util.List;

/**
 * What storage held: all that verdicts are drawn from.
 *
 * @param unsettled where a {@code _metadata} vanished and none was seen to take its place
 */
record Survey(Inventory inventory, List<RestorePoint> restorePoints, List<Location> unsettled) {}
