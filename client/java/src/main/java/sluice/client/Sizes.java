package sluice.client;

import sluice.v1.GetLimitsResponse;

/**
 * How to cut requests so that a server's limits hold.
 *
 * @param overhead charged for each item beside its size, which bounds a batch's count too
 * @param largestItem leaves room for the rest of the batch
 */
record Sizes(int batch, long overhead, int largestItem) {
  static final int MESSAGE_BYTES = 64 << 20;

  static Sizes within(GetLimitsResponse limits) {
    int message = (int) Math.min(Integer.toUnsignedLong(limits.getRequestBytes()), MESSAGE_BYTES);
    int batch = Math.min(message / 16 + 1, 512 << 10);
    return new Sizes(batch, Math.max(128, batch / limits.getItems() + 1), message - 5 * batch);
  }
}
