// Times one of Weka 3.6's trees. programs.py describes the arguments, the files and the output.

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

public class TimeFit {
    // A first fit on a few rows lets the virtual machine compile the learner before the clock starts.
    static final int WARM_UP_ROWS = 1000;

    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        int samples = Integer.parseInt(arguments[1]);
        double samplingSeconds = Double.parseDouble(arguments[2]);
        String[] options = Arrays.copyOfRange(arguments, 4, arguments.length);
        Classifier model = Classifier.forName("weka.classifiers.trees." + arguments[3], options);

        String[] words = Files.readString(folder.resolve("shape")).split(" ");
        int[] shape = Arrays.stream(words).mapToInt(Integer::parseInt).toArray();
        Instances table = read(folder, shape[0] + shape[1], Arrays.copyOfRange(shape, 2, shape.length));
        Instances train = new Instances(table, 0, shape[0]);
        model.buildClassifier(new Instances(table, 0, Math.min(shape[0], WARM_UP_ROWS)));

        System.out.println("start");
        double spent = 0;
        for (int sample = 0; sample < samples && spent <= samplingSeconds; sample++) {
            long began = System.nanoTime();
            model.buildClassifier(train);
            double seconds = (System.nanoTime() - began) / 1e9;
            System.out.println(seconds);
            spent += seconds;
        }

        StringBuilder outcome = new StringBuilder("done " + leaves(model));
        for (int row = shape[0]; row < table.numInstances(); row++) {
            // Id3 has no answer at an empty branch; the cast makes that the first class.
            outcome.append('\n').append((int) model.classifyInstance(table.instance(row)));
        }
        System.out.println(outcome);
    }

    static long leaves(Classifier model) {
        if (model instanceof J48) {
            return (long) ((J48) model).measureNumLeaves();
        }
        return model.toString().lines().filter(line -> line.contains(": v")).count();
    }

    static Instances read(Path folder, int rows, int[] categories) throws IOException {
        FastVector attributes = new FastVector();
        for (int column = 0; column < categories.length; column++) {
            FastVector values = new FastVector();
            for (int code = 0; code < categories[column]; code++) {
                values.addElement("v" + code);
            }
            String name = "x" + column;
            attributes.addElement(values.size() == 0 ? new Attribute(name) : new Attribute(name, values));
        }
        Instances table = new Instances("table", attributes, rows);
        table.setClassIndex(categories.length - 1);

        byte[] bytes = Files.readAllBytes(folder.resolve("cells"));
        var cells = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        for (int row = 0; row < rows; row++) {
            double[] values = new double[categories.length];
            for (int column = 0; column < values.length; column++) {
                values[column] = cells.get(column * rows + row);
            }
            table.add(new Instance(1, values));
        }
        return table;
    }
}
