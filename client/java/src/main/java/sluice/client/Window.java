package sluice.client;

import com.google.protobuf.MessageLite;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import sluice.v1.ErrorCode;
import sluice.v1.ItemError;

/** Cuts items into batches and keeps each until it is answered, to send it again if need be. Not thread-safe. */
final class Window<I extends MessageLite> {
  private static final int MOST_BATCHES = 8;
  /** An unfilled batch leaves at once unless this many are on their way, so that batches grow with the load. */
  private static final int BUSY = 2;

  /** {@code start} is the place of its first item in the call's input. */
  record Batch<I>(long start, List<I> items, Map<Integer, ItemError> unsendable) {}

  private final List<Batch<I>> batches = new ArrayList<>();
  private final Sizes sizes;
  private final UnaryOperator<I> prepare;
  private final UnaryOperator<I> blank;
  private Batch<I> open;
  private long room;
  private long count;
  private int sent;

  /** {@code blank} gives what holds the place of an item that is null or too large. */
  Window(Sizes sizes, UnaryOperator<I> prepare, UnaryOperator<I> blank) {
    this.sizes = sizes;
    this.prepare = prepare;
    this.blank = blank;
  }

  /** Takes one item. True means that a batch began or filled. */
  boolean add(I value) {
    boolean began = open == null;
    if (began) {
      open = new Batch<>(count, new ArrayList<>(), new HashMap<>());
      room = sizes.batch();
      batches.add(open);
    }
    count++;
    I item = value == null ? refuse(null, ErrorCode.ERROR_CODE_INVALID, "it is null") : prepare.apply(value);
    if (item.getSerializedSize() > sizes.largestItem()) {
      String reason = "it is larger than the " + sizes.largestItem() + " bytes that a request can carry: shorten it";
      item = refuse(item, ErrorCode.ERROR_CODE_LIMIT, reason);
    }
    open.items().add(item);
    room -= item.getSerializedSize() + sizes.overhead();
    if (room <= 0) {
      open = null;
    }
    return began || open == null;
  }

  private I refuse(I item, ErrorCode code, String reason) {
    open.unsendable().put(open.items().size(), ItemError.newBuilder().setCode(code).setReason(reason).build());
    return blank.apply(item);
  }

  boolean hasRoom() {
    return open != null || batches.size() < MOST_BATCHES;
  }

  boolean isEmpty() {
    return batches.isEmpty();
  }

  /** The place after the last item that went out on the present stream, or 0. */
  long sentUpTo() {
    return sent == 0 ? 0 : batches.get(sent - 1).start() + batches.get(sent - 1).items().size();
  }

  /** Returns the next batch to send, or null if none should go now. */
  Batch<I> take(boolean sourceEnded) {
    if (sent == batches.size()) {
      return null;
    }
    if (batches.get(sent) == open) {
      if (sent >= BUSY && !sourceEnded) {
        return null;
      }
      open = null;
    }
    return batches.get(sent++);
  }

  /** Removes the oldest batch, which the server has answered. */
  Batch<I> settle() {
    sent--;
    return batches.remove(0);
  }

  /** Makes every batch due to be sent again. */
  void rewind() {
    sent = 0;
  }
}
