import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import sluice.client.Items;
import sluice.client.SluiceClient;
import sluice.v1.Prediction;

/** Times the Java client, from a list of raw texts to a list of labels. */
public final class Rate {
  private Rate() {}

  public static void main(String[] arguments) throws IOException {
    List<String[]> rows = Files.readAllLines(Path.of(arguments[0])).stream().map(line -> line.split("\t", 2)).toList();
    try (SluiceClient client = SluiceClient.builder(System.getenv("SLUICE_SERVER")).build()) {
      double learn = median(rows.size(), model ->
          client.learn(model, rows.stream().map(row -> Items.example(row[1], row[0]))::iterator).learned());
      double score = median(rows.size(), model ->
          client.score(model, rows.stream().map(row -> Items.document(row[1]))::iterator)
              .map(Prediction::getLabel).toList().size());
      System.out.printf("%-20s %12.0f %12.0f%n", "java", learn, score);
    }
  }

  private static double median(int documents, ToLongFunction<String> run) {
    return IntStream.range(0, 5).mapToDouble(pass -> {
      long start = System.nanoTime();
      if (run.applyAsLong("java-" + pass) != documents) {
        throw new IllegalStateException("some documents got no answer");
      }
      return 1e9 * documents / (System.nanoTime() - start);
    }).sorted().toArray()[2];
  }
}
